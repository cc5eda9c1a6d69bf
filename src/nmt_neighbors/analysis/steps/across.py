"""The steps across languages: searching, aligning and measuring."""

from pathlib import Path

import numpy as np

from nmt_neighbors.across import links, pharaoh
from nmt_neighbors.across import search as lists
from nmt_neighbors.across.measure import Measurement
from nmt_neighbors.across.sides import SPACES, in_each_space, mean_state
from nmt_neighbors.analysis import layout
from nmt_neighbors.analysis.across import StoredAcross
from nmt_neighbors.files import atomic, digest, formats


def search(stored: StoredAcross, target: Path, device: str = "cpu", shard: int = 0, shards: int = 1) -> None:
    """Write `target/layer-<n>/` with the lists of one shard of the queries."""
    with atomic.replacing(target, folder=True) as scratch:
        by_layer = lists.find(stored.sides, map(stored.states, stored.layers), stored.settings, shard, shards, device)
        for layer, found in zip(stored.layers, by_layer, strict=True):
            lists.write(found, scratch / layout.layer_folder(layer))


def align(stored: StoredAcross, target: Path) -> None:
    """Write each layer's links."""
    sides = stored.sides
    with atomic.replacing(target, folder=True) as scratch:
        for layer in stored.layers:
            states = stored.states(layer)
            for space, matrix in in_each_space(states, list(map(mean_state, states))).items():
                found = links.align(sides, matrix, sides.paired_lines)
                pharaoh.write(scratch / layout.links_file(layer, space), found, sides.line_count)


def _resources(stored: StoredAcross) -> dict[str, str]:
    """Return what the signature says beside the search's settings."""
    resources: dict[str, str] = {}
    if stored.concepts and stored.concepts.exist:
        wordnets = (formats.about_table(stored.folder / path)["name"] for path in stored.files.concepts)
        parsers = (side.annotations.name if side.annotations else "none" for side in (stored.source, stored.target))
        resources |= {"lexicons": "+".join(wordnets), "parsers": "+".join(parsers)}
    if stored.gold is not None:
        resources["alignments"] = digest.of_value(stored.gold.to_numpy().tolist())[:8]
    if stored.states(stored.layers[-1])[0].dtype == np.float16:
        resources["states"] = "float16"
    return resources


def measure(stored: StoredAcross) -> None:
    run, gold = stored.run, stored.gold
    measurement = Measurement(run, stored.sides, stored.settings, gold, stored.concepts, _resources(stored))
    for layer in stored.layers:
        for space in SPACES:
            predicted = None if gold is None else stored.links(layer, space)
            measurement.add(layer, space, stored.found(layer, space), predicted)
    formats.write_table(stored.folder / layout.measured_across(run), measurement.table(), **measurement.about())
