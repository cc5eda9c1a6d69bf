"""Compute every measure of one run across languages."""

from nmt_neighbors.analysis.across import StoredAcross
from nmt_neighbors.analysis.layout import AcrossFiles
from nmt_neighbors.analysis.steps.across import measure
from nmt_neighbors.search.settings import Settings
from nmt_neighbors.workflow.call import Call


def run(call: Call, files: AcrossFiles, neighbors: Settings) -> None:
    measure(StoredAcross(call.folder, files, neighbors))
