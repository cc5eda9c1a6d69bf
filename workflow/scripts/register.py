"""Take the user's bundles of one model into the analysis."""

from nmt_neighbors.analysis.own_bundles import OwnBundle
from nmt_neighbors.analysis.steps.register import register
from nmt_neighbors.workflow.call import Call


def run(call: Call, layers: list[OwnBundle]) -> None:
    register(layers, call.input("text"), call.output("bundles"))
