"""Write a run's bundles of words."""

from nmt_neighbors.analysis.layers import open_layers
from nmt_neighbors.analysis.steps.pool import pool
from nmt_neighbors.workflow.call import Call


def run(call: Call, language: str, pooling: str) -> None:
    pool(open_layers(call.input("bundles")), language, pooling, call.output("words"))
