"""Write explorer.html."""

from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.explore import page
from nmt_neighbors.workflow.call import Call


def run(call: Call) -> None:
    page.write(Analysis(call.folder), call.output("page"))
