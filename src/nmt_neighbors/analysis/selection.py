"""One layer of one model, as frames and arrays."""

import numpy as np
import pandas as pd

from nmt_neighbors.across import metrics as across_metrics
from nmt_neighbors.across.sides import SPACES, mean_state, stacked
from nmt_neighbors.analysis import choose
from nmt_neighbors.analysis.across import across_of
from nmt_neighbors.analysis.stored import Analysis, StoredRun
from nmt_neighbors.errors import InputError
from nmt_neighbors.metrics import frames
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.families import BUILT_IN, FAMILIES
from nmt_neighbors.metrics.labels import is_in_view
from nmt_neighbors.metrics.pairs import Pairs, in_spans
from nmt_neighbors.search.settings import VIEWS


def _context(stored: StoredRun) -> Context:
    return Context(stored.annotated, stored.relations, stored.settings.k)


def _metrics(context: Context, pairs: Pairs, view: str) -> dict[str, np.ndarray]:
    columns: dict[str, np.ndarray] = {}
    for span, name, values in in_spans(context, pairs, FAMILIES):
        if name not in columns:
            columns[name] = np.empty(len(pairs.query), values.dtype)
        columns[name][span] = values
    return {name: values for name, values in columns.items() if is_in_view(name, view)}


class Selection:
    """In the view `across`, the neighbours, and so the tokens and states, are those of the target side."""

    def __init__(
        self,
        analysis: Analysis,
        system: str | None,
        direction: str | None,
        seed: int | None,
        layer: int | None,
        view: str,
        part: str,
        space: str,
    ) -> None:
        self._stored = stored = choose.one_run(analysis.runs, system, direction, seed)
        self._layer = stored.top if layer is None else choose.one_of("layer", layer, stored.layers.numbers)
        self._view = choose.one_of("view", view, [*VIEWS, "across"])
        self._both = across_of(analysis, stored.run) if view == "across" else None
        if view == "across" and not self._both:
            raise InputError(f"{stored.run} was not analysed across languages")
        self._part = choose.one_of("part", part, ["full"] if self._both else stored.parts(self._layer))
        self._space = choose.one_of("space", space, SPACES if self._both else stored.files.neighbors)
        self._candidates = self._both.target if self._both else stored

    def pairs(self, word: str | None) -> pd.DataFrame:
        both, context = self._both, _context(self._stored)
        queries, ours = None if word is None else context.bundle.rows_of(word), frames.Tokens(context, BUILT_IN)
        if both:
            listed = both.lists(self._layer, self._space, queries)
        else:
            listed = self._stored.lists(self._layer, self._view, queries, self._space, self._part)
        if word is not None and listed.empty:
            raise InputError(f"'{word}' has no query in these results; `nmt-neighbors show` searches for any token")
        pairs, lists = Pairs.of(listed), {name: listed[name].to_numpy(copy=True) for name in listed}
        if not both:
            return frames.of_pairs(lists, ours, ours, _metrics(context, pairs, self._view))
        measures = (each for each in across_metrics.of(both.sides, both.gold, both.concepts) if each.lists == "target")
        values = {each.name: each.values(pairs.query, pairs.neighbor) for each in measures}
        lists["neighbor"] -= both.sides.first_target
        return frames.of_pairs(lists, ours, frames.Tokens(_context(both.target), BUILT_IN), values)

    def _rows(self, word: str | None) -> np.ndarray:
        text = self._candidates.text
        rows = np.arange(len(text.tokens)) if word is None else text.rows_of(word)
        if not len(rows):
            raise InputError(f"'{word}' is not a word of the analysed text")
        return rows

    def tokens(self, word: str | None) -> pd.DataFrame:
        rows, queries = self._rows(word), np.empty(0) if self._both else self._stored.queries
        columns = frames.Tokens(_context(self._candidates), BUILT_IN).of(rows)
        return pd.DataFrame(columns | {"is_query": np.isin(rows, queries)}, index=rows)

    def states(self, word: str | None) -> np.ndarray:
        """All the stored states are mapped from their file, and not read."""
        if self._both:
            _, target = self._both.states(self._layer)
            states = stacked([target], [mean_state(target)] if self._space == "centered" else None)
        else:
            states = self._stored.states(self._layer, self._space).parts[self._part]
        return states if word is None and isinstance(states, np.ndarray) else states[self._rows(word)]

    def links(self) -> pd.DataFrame:
        assert self._both
        links = self._both.links(self._layer, self._space)
        for name, side in {"source": self._both.sides.source, "target": self._both.sides.target}.items():
            sentences = side.sentences()
            links[f"{name}_word"] = [sentences[line][index] for line, index in links[["sentence", name]].to_numpy()]
        return links
