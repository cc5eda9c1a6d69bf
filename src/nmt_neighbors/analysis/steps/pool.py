"""Bundles with a state for each word, from a run's bundles of tokens. No model is needed."""

from pathlib import Path

import numpy as np

from nmt_neighbors.analysis.layers import POOLED, Layers
from nmt_neighbors.analysis.layout import layer_folder
from nmt_neighbors.bundle.meta import STATES
from nmt_neighbors.bundle.words import Words
from nmt_neighbors.bundle.write import write_without_states
from nmt_neighbors.files import atomic
from nmt_neighbors.files.versions import BUNDLE_VERSION


def pool(layers: Layers, language: str, how: str, target: Path) -> None:
    """Write `target/layer-<n>/` for each layer."""
    words = Words(layers.text, language, how)
    with atomic.replacing(target, folder=True) as scratch:
        by_folder = {scratch / layer_folder(layer): layers.states(layer) for layer in layers.numbers}
        metas = {folder: words.meta_of(layer) | {"language": language} for folder, layer in by_folder.items()}
        write_without_states(words.bundle, metas)
        for folder, layer in by_folder.items():
            shape = len(words.bundle.tokens), layer.states.shape[1]
            states = np.lib.format.open_memmap(folder / STATES, "w+", layer.states.dtype, shape)
            words.pool_into(states, layer.states)
            states.flush()
        origin = {"layers": layers.numbers, "notes": layers.notes, "checksums": layers.checksums}
        atomic.write_json(scratch / POOLED, {"format_version": BUNDLE_VERSION, **origin})
