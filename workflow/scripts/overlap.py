"""Count the neighbours that runs and layers share."""

from nmt_neighbors.analysis.layout import RunFiles
from nmt_neighbors.analysis.steps import overlap
from nmt_neighbors.analysis.stored import StoredRun
from nmt_neighbors.search.settings import Settings
from nmt_neighbors.workflow.call import Call


def run(call: Call, runs: list[RunFiles], neighbors: Settings) -> None:
    overlap.write([StoredRun(call.folder, files, neighbors) for files in runs], call.folder)
