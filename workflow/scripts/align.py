"""Write one model's word alignments."""

from nmt_neighbors.analysis.across import StoredAcross
from nmt_neighbors.analysis.layout import AcrossFiles
from nmt_neighbors.analysis.steps.across import align
from nmt_neighbors.search.settings import Settings
from nmt_neighbors.workflow.call import Call


def run(call: Call, files: AcrossFiles) -> None:
    align(StoredAcross(call.folder, files, Settings()), call.output("links"))  # no link depends on those settings
