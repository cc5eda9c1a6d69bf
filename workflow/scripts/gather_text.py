"""Write the sentences that the user's bundles hold."""

from pathlib import Path

from nmt_neighbors.analysis.steps import text
from nmt_neighbors.bundle.folder import read_without_states
from nmt_neighbors.workflow.call import Call


def run(call: Call, folders: list[str]) -> None:
    text.gather({folder: read_without_states(Path(folder)) for folder in folders}, call.output("text"))
