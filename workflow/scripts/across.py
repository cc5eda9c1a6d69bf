"""Write across.tsv, and the tables of its differences and best layers."""

from nmt_neighbors.analysis.stored import read_measured
from nmt_neighbors.compare import files
from nmt_neighbors.workflow.call import Call


def run(call: Call) -> None:
    files.write_across(read_measured(call.inputs["measured"]), call.folder)
