"""Fill one folder of the cache."""

from typing import Any

from nmt_neighbors.download.assets import Cache
from nmt_neighbors.download.fetch import fetch
from nmt_neighbors.workflow.call import Call


def run(call: Call, asset: str, recipe: dict[str, Any], downloads: dict[str, Any]) -> None:
    fetch(Cache(downloads, {asset: recipe}), asset)
