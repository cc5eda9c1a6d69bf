"""Find out once what every shard of a search needs to know."""

from nmt_neighbors.analysis.layers import open_layers
from nmt_neighbors.analysis.steps.search import take_surveys
from nmt_neighbors.workflow.call import Call


def run(call: Call) -> None:
    take_surveys(open_layers(call.input("bundles")), call.output("surveys"))
