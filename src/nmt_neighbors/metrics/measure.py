"""All the numbers, examples and caveats of one bundle."""

import hashlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors import __version__
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.bundle.words import tokenization
from nmt_neighbors.errors import InputError
from nmt_neighbors.identity import Run
from nmt_neighbors.metrics import columns, examples, geometry, makeup, notes
from nmt_neighbors.metrics.aggregate import Summary
from nmt_neighbors.metrics.columns import COLUMNS
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.families import FAMILIES
from nmt_neighbors.metrics.pairs import Family
from nmt_neighbors.search.lists import Lists, Recall, tie_note
from nmt_neighbors.search.settings import VIEWS, Settings


@dataclass
class Provenance:
    """Where a bundle's lexicon and trees came from, and what readers must know about them."""

    lexicon: str = "none"
    parser: str = "none"
    is_gold: bool = False  # whether the text has lemmas or tags of its own
    notes: list[str] = field(default_factory=list)


class Measurement:
    """Gathers one run's results, a layer and space at a time. The states of `annotated` are not read."""

    def __init__(
        self,
        run: Run,
        annotated: Bundle,
        relations: pd.DataFrame | None,
        settings: Settings,
        provenance: Provenance,
        families: list[Family] = FAMILIES,
    ) -> None:
        if len(annotated.tokens) < 2:
            raise InputError("there is only one token, so it has no neighbours: use more text")
        self._run, self._settings, self._provenance = run, settings, provenance
        self._context = Context(annotated, relations, settings.k)
        queries = settings.queries(self._context.types, annotated.word_counts)
        self._sampled_share = len(queries) / len(settings.in_band(self._context.types, annotated.word_counts))
        places = annotated.tokens[["sentence", "word_index"]].to_numpy(np.int64)[queries]
        self._queries = {"count": len(queries), "digest": hashlib.sha256(places.tobytes()).hexdigest()}
        self._queries |= makeup.describe(self._context, queries)
        self._summary = Summary(self._context, settings, queries, self._sampled_share, families)
        self._tables: list[pd.DataFrame] = []
        self._notes = list(provenance.notes)
        self._tied_layers: dict[str, list[int | None]] = {}  # by note
        self._geometry: list[dict[str, Any]] = []
        self._examples: dict[str, Any] = {}
        self._width = 0  # of the highest layer's states

    def _signature(self, bundle: Bundle, is_approximate: bool) -> str:
        settings = self._settings
        signature: dict[str, Any] = {
            "k": settings.k,
            "band": f"{settings.min_count}-{settings.max_count}",
            "lexicon": self._provenance.lexicon,
            "lemmas": "yes" if "lemma" in self._context.tokens else "no",
            "parser": self._provenance.parser,
            "search": f"{settings.search}-{settings.recall}" if is_approximate else "exact",
        }
        if self._provenance.is_gold:
            signature["annotation"] = "gold"
        if pool := self._context.bundle.pool:
            signature["unit"] = f"word-{pool}"
        if self._sampled_share < 1:
            signature["sample"] = settings.sample
        if bundle.states.dtype == np.float16:
            signature["states"] = "float16"
        signature["version"] = __version__
        return columns.signature(signature)

    def add_rows(
        self, bundle: Bundle, deep: pd.DataFrame, recall: Recall, layer: int | None, part: str, view: str
    ) -> None:
        """Measure the deep lists of one part and view."""
        rows = list(self._summary.rows(deep, bundle.parts[part], view))
        shared = self._run.columns | {"layer": layer, "part": part, "space": bundle.space, "view": view}
        shared["signature"] = self._signature(bundle, bool(recall))
        table = pd.DataFrame([shared | row for row in rows], columns=list(COLUMNS)).astype(COLUMNS)
        self._tables.append(table.assign(deviations=pd.Series([row.get("deviations") for row in rows], dtype=object)))

    def add(
        self, bundle: Bundle, deep: Callable[[str, str], pd.DataFrame], recall: Recall, layer: int | None, highest: bool
    ) -> None:
        """Measure one layer and space. `deep` reads the deep lists of a part and view, one at a time."""
        lists: Lists = {}
        for part, view in itertools.product(bundle.parts, VIEWS):
            frame = deep(part, view)
            self.add_rows(bundle, frame, recall, layer, part, view)
            if note := tie_note([frame], self._settings.k):
                self._tied_layers.setdefault(note, []).append(layer)
            lists[part, view] = frame[frame["rank"] < self._settings.k].reset_index(drop=True)
        self._notes += notes.of_recall(recall, self._settings, layer, bundle.space)
        self._geometry += geometry.describe(self._context, bundle, lists, layer)
        if highest and bundle.space == "raw":
            self._width = bundle.states.shape[1]
            occurrences = examples.two_occurrences(self._context, bundle.states, self._settings.max_count)
            subtrees = examples.subtrees(self._context, lists["full", "all"])
            self._examples = {"occurrences": occurrences, "subtrees": subtrees}

    def table(self) -> pd.DataFrame:
        """The rows of metrics.tsv, with the deviation that each split of the text gave in a further column."""
        return pd.concat(self._tables, ignore_index=True)

    def about(self) -> dict[str, Any]:
        """The run's columns, notes, geometry, examples and queries, as the report takes them."""
        all_notes = [
            *self._notes,
            *(note.replace(":", f"{notes.in_layers(layers)}:", 1) for note, layers in self._tied_layers.items()),
            *notes.of_what_is_left_out(self._context, self._settings),
            *notes.below_matched_chance(self.table()),
            *notes.of_narrow_spaces(self._geometry),
        ]
        described = {"notes": all_notes, "geometry": self._geometry, "examples": self._examples}
        bundle = self._context.bundle
        text = {"language": self._run.language, "pool": bundle.pool, "tokens": len(bundle.tokens)}
        text |= {"sentences": bundle.tokens["sentence"].nunique(), "width": self._width}
        text["tokenization"] = tokenization(bundle)
        return self._run.columns | described | text | {"queries": self._queries}
