"""A run's neighbour lists, in every layer, part and view."""

from dataclasses import replace
from pathlib import Path

from nmt_neighbors.analysis.layers import Layers
from nmt_neighbors.analysis.layout import layer_folder
from nmt_neighbors.files import atomic
from nmt_neighbors.metrics.makeup import require_words
from nmt_neighbors.search import lists
from nmt_neighbors.search.settings import Settings


def search(
    layers: Layers, settings: Settings, space: str, target: Path, device: str = "cpu", shard: int = 0, shards: int = 1
) -> None:
    """Write `target/layer-<n>/` with the lists of one shard of the queries."""
    require_words(layers.text, settings)
    with atomic.replacing(target, folder=True) as scratch:
        found = lists.Found({}, {})
        for layer in layers.numbers:
            bundle = replace(layers.validated(layer), space=space)
            found = lists.find(bundle, settings, shard, shards, device, deep=True, below=found.lists)
            lists.write(found, settings, scratch / layer_folder(layer), deep=True)
