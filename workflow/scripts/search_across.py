"""Write the lists across languages of one shard of the queries."""

from nmt_neighbors.analysis.across import StoredAcross
from nmt_neighbors.analysis.layout import AcrossFiles
from nmt_neighbors.analysis.steps.across import search
from nmt_neighbors.search.settings import Settings
from nmt_neighbors.workflow.call import Call


def run(call: Call, files: AcrossFiles, neighbors: Settings, shard: int, shards: int) -> None:
    search(StoredAcross(call.folder, files, neighbors), call.output("lists"), call.device, shard, shards)
