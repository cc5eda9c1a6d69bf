"""Write metrics.tsv, and the tables of means over seeds, differences, best layers and geometry."""

from nmt_neighbors.analysis.stored import read_measured
from nmt_neighbors.compare import files
from nmt_neighbors.workflow.call import Call


def run(call: Call) -> None:
    files.write(read_measured(call.inputs["measured"]), call.folder)
