"""One model's bundles, annotations and neighbour lists, as the workflow stored them."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors import formats
from nmt_neighbors.annotate.table import join
from nmt_neighbors.bundle import Bundle, read
from nmt_neighbors.search import lists


@dataclass
class StoredRun:
    folder: Path  # results/<name>; the paths below are relative to it
    identity: dict[str, Any]  # system, direction, seed
    bundles: str
    neighbors: dict[str, list[str]]  # each space's shards
    annotations: list[str]
    relations: list[str]  # one table, or none

    @cached_property
    def layers(self) -> list[int]:
        return sorted(int(path.name.split("-")[1]) for path in (self.folder / self.bundles).glob("layer-*"))

    def bundle(self, layer: int, space: str = "raw") -> Bundle:
        """The search has checked its states already."""
        return replace(read(self.folder / self.bundles / f"layer-{layer}", trusted=True), space=space)

    def annotated(self, loaded: Bundle) -> tuple[Bundle, dict[str, Any]]:
        """The bundle with its annotations, and what the annotator said of itself."""
        shards = [formats.read_table(self.folder / path) for path in self.annotations]
        return (join(loaded, pd.concat(table for table, _ in shards)), shards[0][1]) if shards else (loaded, {})

    def lexicon(self) -> tuple[pd.DataFrame | None, dict[str, Any]]:
        return formats.read_table(self.folder / self.relations[0]) if self.relations else (None, {})

    def shards(self, layer: int, space: str = "raw") -> list[Path]:
        return [self.folder / shard / f"layer-{layer}" for shard in self.neighbors[space]]

    def lists(self, layer: int, view: str, queries: np.ndarray, space: str = "raw") -> pd.DataFrame:
        """The full states' lists, for those of `queries` that were searched."""
        return lists.read_some(self.shards(layer, space), view, queries)
