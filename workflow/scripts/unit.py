"""Write the unit that `auto` stands for."""

from nmt_neighbors.analysis import layout
from nmt_neighbors.analysis.layers import open_layers
from nmt_neighbors.bundle.words import automatic_unit
from nmt_neighbors.files import atomic
from nmt_neighbors.identity import Run
from nmt_neighbors.workflow.call import Call


def run(call: Call, texts: list[list[Run]]) -> None:
    bundles = ((open_layers(call.folder / layout.bundles(each)).text for each in runs) for runs in texts)
    atomic.write_text(call.output("unit"), f"{automatic_unit(bundles)}\n")
