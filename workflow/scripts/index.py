"""Write runs.json."""

from nmt_neighbors.analysis.index import Index
from nmt_neighbors.workflow.call import Call


def run(call: Call, index: Index) -> None:
    index.write(call.folder)
