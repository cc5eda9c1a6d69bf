"""Write the neighbour lists of one shard of the queries."""

from nmt_neighbors.analysis.layers import open_layers
from nmt_neighbors.analysis.steps.search import search
from nmt_neighbors.search.settings import Settings
from nmt_neighbors.workflow.call import Call


def run(call: Call, neighbors: Settings, space: str, shard: int, shards: int) -> None:
    layers = open_layers(call.input("bundles"))
    search(layers, neighbors, space, call.output("lists"), call.device, shard, shards)
