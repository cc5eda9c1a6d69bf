"""Compute every metric of one run."""

from nmt_neighbors.analysis.layout import RunFiles
from nmt_neighbors.analysis.steps.measure import measure
from nmt_neighbors.analysis.stored import StoredRun
from nmt_neighbors.metrics.own_file import InFile
from nmt_neighbors.search.settings import Settings
from nmt_neighbors.workflow.call import Call


def run(call: Call, files: RunFiles, neighbors: Settings, own: dict[str, InFile]) -> None:
    measure(StoredRun(call.folder, files, neighbors), {name: place.load() for name, place in own.items()})
