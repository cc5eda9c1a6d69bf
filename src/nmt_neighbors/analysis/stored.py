"""Reading an analysis back. A file is read only when something in it is asked for."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.analysis import layout
from nmt_neighbors.analysis.index import read_index
from nmt_neighbors.analysis.layers import Layers, open_layers
from nmt_neighbors.analysis.layout import Layer, RunFiles
from nmt_neighbors.annotate.table import completed
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import formats
from nmt_neighbors.files.records import Records
from nmt_neighbors.search import lists
from nmt_neighbors.search.settings import Settings


class Resource(NamedTuple):
    """A table that a parser or a wordnet gave, with what that said of itself."""

    table: pd.DataFrame
    name: str
    notes: list[str]


class Measured(NamedTuple):
    metrics: pd.DataFrame  # the rows of metrics.tsv, with `language`, `tokenization`, and the intervals' `deviations`
    runs: list[dict[str, Any]]  # each run's system, direction, seed, notes, geometry and examples

    @property
    def published(self) -> pd.DataFrame:
        """The rows and columns of metrics.tsv."""
        return self.metrics.drop(columns=["language", "tokenization", "deviations"])


def read_measured(paths: list[Path]) -> Measured:
    tables, runs = zip(*map(formats.read_table, paths), strict=True)
    marked = [
        table.assign(language=about["language"], tokenization=about.get("tokenization", ""))
        for table, about in zip(tables, runs, strict=True)
    ]
    return Measured(pd.concat(marked, ignore_index=True), list(runs))


def require_consistent(folder: Path, outputs: list[str]) -> None:
    """A workflow that stopped half way may have left new bundles beside the old ones' lists or annotations."""
    records = Records(folder)
    for output in dict.fromkeys(outputs):
        for remade in records.remade_since(output):
            raise InputError(f"{folder / output} was made from an earlier {remade}: run the workflow to its end")


class StoredRun:
    """One run's bundles, annotations and neighbour lists. Without `settings`, its lists say what they were."""

    def __init__(self, folder: Path, files: RunFiles, settings: Settings | None, layers: Layers | None = None) -> None:
        self.folder, self.files, self.run = folder, files, files.run
        self._settings, self._layers = settings, layers

    def unread(self) -> "StoredRun":
        """A copy that has read nothing. What it reads is freed with it, so that many runs need the memory of one."""
        return StoredRun(self.folder, self.files, self._settings, self._layers)

    @cached_property
    def layers(self) -> Layers:
        require_consistent(self.folder, [layout.bundles(self.run), *self.files.paths])
        return self._layers or open_layers(self.folder / self.files.bundles)

    @property
    def top(self) -> Layer:
        return self.layers.numbers[-1]

    @cached_property
    def settings(self) -> Settings:
        return self._settings or lists.stored_settings(self.shards(self.top)[0])

    def _resource(self, paths: list[str]) -> Resource | None:
        if not paths:
            return None
        tables, (about, *_) = zip(*(formats.read_table(self.folder / path) for path in paths), strict=True)
        return Resource(pd.concat(tables), about["name"], about["notes"])

    @cached_property
    def annotations(self) -> Resource | None:
        return self._resource(self.files.annotations)

    @cached_property
    def wordnet(self) -> Resource | None:
        return self._resource(self.files.relations)

    @property
    def relations(self) -> pd.DataFrame | None:
        return self.wordnet.table if self.wordnet else None

    @cached_property
    def gold(self) -> pd.DataFrame | None:
        """The lemmas, tags and labels that came with the text."""
        return formats.read_table(self.folder / self.files.gold[0])[0] if self.files.gold else None

    @cached_property
    def text(self) -> Bundle:
        """What the layers share, as it is stored. Do not read its states."""
        return replace(self.layers.text, language=self.run.language)

    @cached_property
    def annotated(self) -> Bundle:
        """The same, with the annotations that it lacks: the text's own first, and else the parser's."""
        table = self.annotations.table if self.annotations else None
        if self.gold is not None:
            table = self.gold if table is None else completed(self.gold, table)
        return self.text if table is None else self.text.with_annotations(table)

    @property
    def queries(self) -> np.ndarray:
        return self.settings.queries(self.text.types, self.text.word_counts)

    def states(self, layer: Layer, space: str = "raw") -> Bundle:
        """Return a layer's states, in a bundle without tokens."""
        return replace(self.layers.states(layer), space=space)

    def shards(self, layer: Layer, space: str = "raw") -> list[Path]:
        return [self.folder / shard / layout.layer_folder(layer) for shard in self.files.neighbors[space]]

    def parts(self, layer: Layer) -> list[str]:
        return lists.stored_parts(self.shards(layer)[0])

    def lists(
        self,
        layer: Layer,
        view: str,
        queries: np.ndarray | None = None,
        space: str = "raw",
        part: str = "full",
        deep: bool = False,
    ) -> pd.DataFrame:
        """Return the stored lists, or those of `queries`. `deep` adds the ranks past k."""
        return lists.read_one(self.shards(layer, space), part, view, self.settings, queries, deep)


class Analysis:
    """A whole folder, as its index describes it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.index = read_index(folder)

    @property
    def runs(self) -> list[StoredRun]:
        """Opened afresh each time, so that what one caller has read is freed when it is done."""
        return [StoredRun(self.folder, files, self.index.settings) for files in self.index.runs]

    def measured(self) -> Measured:
        return read_measured([self.folder / layout.measured(files.run) for files in self.index.runs])

    def overlap(self) -> pd.DataFrame:
        return formats.read_table(self.folder / layout.OVERLAP)[0]

    def changes(self) -> pd.DataFrame | None:
        """Return the rows of changes.tsv with what decides which are listed, or None if no two models are compared."""
        path = self.folder / layout.CHANGES
        return formats.read_table(path)[0] if formats.about_table(path).get("rows") else None
