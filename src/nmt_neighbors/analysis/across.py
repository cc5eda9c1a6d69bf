"""Reading back what a run stored across the two languages of its direction."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from nmt_neighbors.across import pharaoh, search
from nmt_neighbors.across.concepts import Concepts
from nmt_neighbors.across.links import LINK
from nmt_neighbors.across.sides import Sides
from nmt_neighbors.analysis import layout
from nmt_neighbors.analysis.layers import InWords, open_layers
from nmt_neighbors.analysis.layout import AcrossFiles, Layer
from nmt_neighbors.analysis.stored import Analysis, Measured, StoredRun, read_measured, require_consistent
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import formats
from nmt_neighbors.files.text import read_lines
from nmt_neighbors.identity import Run
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.search.settings import Settings


class StoredAcross:
    """One run's two sides, with its lists and links. A file is read only when something in it is asked for."""

    def __init__(self, folder: Path, files: AcrossFiles, settings: Settings) -> None:
        self.folder, self.files, self.settings, self.run = folder, files, settings, files.source.run
        self.source = StoredRun(folder, files.source, settings)

    @cached_property
    def target(self) -> StoredRun:
        """Its words are pooled as they are read, since many directions may share one target language."""
        require_consistent(self.folder, self.files.paths)
        layers, pool = open_layers(self.folder / self.files.target.bundles), self.source.text.pool
        in_the_unit = InWords(layers, self.files.target.run.language, pool) if pool else layers
        return StoredRun(self.folder, self.files.target, self.settings, in_the_unit)

    @cached_property
    def sides(self) -> Sides:
        return Sides(self.source.annotated, self.target.annotated)

    @property
    def layers(self) -> list[Layer]:
        return self.source.layers.numbers

    def states(self, layer: Layer) -> list[np.ndarray]:
        """Return the source's states and the target's."""
        target_layer = self.target.layers.numbers[self.layers.index(layer)]  # a lone bundle need not say its layer
        source, target = self.source.states(layer).states, self.target.states(target_layer).states
        if source.shape[1] != target.shape[1]:
            raise InputError(
                f"the states of {self.run} have {source.shape[1]} dimensions on one side and {target.shape[1]} on the "
                "other, so they are not of one model"
            )
        return [source, target]

    @cached_property
    def gold(self) -> pd.DataFrame | None:
        return formats.read_table(self.folder / self.files.gold[0])[0] if self.files.gold else None

    @cached_property
    def concepts(self) -> Concepts | None:
        if not self.files.concepts:
            return None
        source, target = (Context(side.annotated, None, self.settings.k) for side in (self.source, self.target))
        return Concepts(source, target, [formats.read_table(self.folder / path)[0] for path in self.files.concepts])

    def _shards(self, layer: Layer) -> list[Path]:
        return [self.folder / shard / layout.layer_folder(layer) for shard in self.files.shards]

    def found(self, layer: Layer, space: str) -> search.Found:
        return search.read(self._shards(layer), space)

    def lists(self, layer: Layer, space: str, queries: np.ndarray | None = None) -> pd.DataFrame:
        """Return the first k neighbours on the target side, as rows of `sides`."""
        lists = search.read_one(self._shards(layer), space, "target")
        is_asked = True if queries is None else lists["query"].isin(queries)
        return lists[(lists["rank"] < self.settings.k) & is_asked].reset_index(drop=True)

    def _links_file(self, layer: Layer, space: str) -> Path:
        return self.folder / layout.alignments(self.run) / layout.links_file(layer, space)

    def links(self, layer: Layer, space: str) -> pd.DataFrame:
        links, _ = pharaoh.read(self._links_file(layer, space))
        return links[LINK]

    def written_links(self, layer: Layer, space: str, lines: list[int]) -> dict[int, str]:
        wanted = set(lines)
        return {line: text for line, text in enumerate(read_lines(self._links_file(layer, space))) if line in wanted}

    def written_gold(self, lines: list[int]) -> dict[int, str]:
        if self.gold is None:
            return {}
        written = pharaoh.lines_of(self.gold[self.gold["sentence"].isin(lines)], np.array(lines))
        return dict(zip(lines, written, strict=True))


def runs_across(analysis: Analysis) -> list[StoredAcross]:
    index = analysis.index
    return [StoredAcross(analysis.folder, files, index.settings) for files in index.across if index.settings]


def across_of(analysis: Analysis, run: Run) -> StoredAcross | None:
    return next((both for both in runs_across(analysis) if both.run == run), None)


def measured_across(analysis: Analysis) -> Measured | None:
    paths = [analysis.folder / layout.measured_across(files.source.run) for files in analysis.index.across]
    return read_measured(paths) if paths else None
