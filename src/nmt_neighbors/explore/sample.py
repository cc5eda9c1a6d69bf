"""Choosing the occurrences that explorer.html holds, and packing their neighbours tightly."""

import base64
import gzip
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.analysis.stored import StoredRun
from nmt_neighbors.bundle.contents import WORDS_IN_A_LINE
from nmt_neighbors.explore import shown
from nmt_neighbors.explore.reasons import explain
from nmt_neighbors.languages import lower
from nmt_neighbors.search.settings import VIEWS

BYTES_IN_A_PAIR = 4  # in the page, roughly


def _queries(stored: StoredRun) -> pd.DataFrame:
    """Return, by place, the word's first piece that is a query."""
    rows = stored.queries
    queries = pd.DataFrame({"row": rows, "word": stored.text.tokens["word"].array[rows]}, stored.text.places[rows])
    return queries[~queries.index.duplicated()]


def _in_order_of_need(queries: list[pd.DataFrame], language: str) -> pd.DataFrame:
    """Order the places: every word gets one occurrence before any gets two, frequent words first.

    Of a word's occurrences, those that most systems searched go first.
    """
    occurrences = pd.concat(queries).groupby(level=0).agg(word=("word", "first"), runs=("row", "size"))
    occurrences = occurrences.sample(frac=1, random_state=13).sort_values("runs", ascending=False, kind="stable")
    words = pd.factorize(pd.Series([lower(word, language) for word in occurrences["word"].tolist()]))[0]
    turn = pd.Series(words).groupby(words).cumcount()
    return occurrences.iloc[np.lexsort((-np.bincount(words)[words], turn))]


def _packed(*arrays: np.ndarray) -> str:
    """Pack three bytes of each number, a plane at a time, since the high bytes are mostly alike."""
    planes = [(array.ravel() >> shift).astype(np.uint8) for array in arrays for shift in (0, 8, 16)]
    return base64.b64encode(gzip.compress(np.concatenate(planes).tobytes(), 6, mtime=0)).decode()


class _System:
    """One run's lists for some places. Of its bundle it keeps only what they name."""

    def __init__(self, stored: StoredRun, asked: np.ndarray) -> None:
        """`asked` has each place's row of the bundle, or -1."""
        bundle, k = stored.annotated, stored.settings.k
        self.about, self._asked = shown.system(stored), asked
        self._columns, self._places = bundle.tokens[["token", *bundle.label_columns]], bundle.places
        cells = [(layer, view) for layer in stored.layers.numbers for view in VIEWS]
        self._names = [f"{shown.layer_number(layer)} {view}" for layer, view in cells]
        lists = [stored.lists(*cell, asked).assign(list=number) for number, cell in enumerate(cells)]
        pairs, searched = pd.concat(lists), np.flatnonzero(asked >= 0)
        at = pairs["list"], searched[pd.Index(asked[searched]).get_indexer(pairs["query"])], pairs["rank"]
        # Each is [lists, places, ranks].
        shape = len(cells), len(asked), min(k, len(bundle.tokens))
        self._rows, self._cosines, self._reasons = np.full(shape, -1), np.zeros(shape, int), np.zeros(shape, int)
        self._rows[at], self._cosines[at] = pairs["neighbor"], (pairs["cosine"].astype(float) * 1000).round()
        self._reasons[at] = explain(bundle, stored.relations, k, pairs)

    def _rows_named(self, count: int) -> np.ndarray:
        rows = np.union1d(self._rows[:, :count], self._asked[:count])
        return rows[rows >= 0]

    def lines(self, count: int) -> np.ndarray:
        return np.unique(self._places[self._rows_named(count)] // WORDS_IN_A_LINE)

    def data(self, count: int) -> dict[str, Any]:
        """Return the page's data. A list names a token by its place in `tokens`, from 1; 0 is none."""
        rows = self._rows_named(count)

        def numbers(some: np.ndarray) -> np.ndarray:
            return np.searchsorted(rows, some, "right")

        lists = {}
        for number, name in enumerate(self._names):
            falls = -np.diff(self._cosines[number, :count], prepend=1000) % 2048  # small numbers, which pack well
            lists[name] = _packed(numbers(self._rows[number, :count]), falls, self._reasons[number, :count])
        lines, indices = np.divmod(self._places[rows], WORDS_IN_A_LINE)
        columns = {name: pd.factorize(column.iloc[rows]) for name, column in self._columns.items()}
        tokens = {"lineSteps": np.diff(lines, prepend=0).tolist(), "indices": indices.tolist()}
        tokens["columns"] = {name: [codes.tolist(), values.tolist()] for name, (codes, values) in columns.items()}
        return self.about | {"tokens": tokens, "asked": numbers(self._asked[:count]).tolist(), "lists": lists}


class Text:
    """What the page could hold of one analysed text. `data` cuts it to a size."""

    def __init__(self, runs: list[StoredRun], most_pairs: int) -> None:
        queries = [_queries(stored.unread()) for stored in runs]
        occurrences = _in_order_of_need(queries, runs[0].run.language)
        pairs_each = sum(len(stored.layers.numbers) for stored in runs) * len(VIEWS) * runs[0].settings.k
        self.places = occurrences.index.to_numpy()[: max(1, most_pairs // pairs_each)]
        self._searched = occurrences["word"].value_counts().to_dict()
        self._words: dict[int, list[str]] = {}
        self._trees: dict[int, str | None] = {}
        self._systems = []
        for stored, own in zip((stored.unread() for stored in runs), queries, strict=True):
            self._systems.append(_System(stored, own["row"].reindex(self.places, fill_value=-1).to_numpy()))
            self._words |= stored.text.sentences()
            self._trees |= {line: tree for line, tree in enumerate(stored.annotated.trees or []) if tree}

    def data(self, share: float) -> dict[str, Any]:
        """Return the page's data for that share of the places."""
        count = max(1, int(share * len(self.places)))
        lines = np.unique(np.concatenate([system.lines(count) for system in self._systems])).tolist()
        counts = Counter(word for words in self._words.values() for word in words)
        return {
            "places": self.places[:count].tolist(),
            "sentences": {line: self._words[line] for line in lines},
            "trees": {line: shown.without_words(self._trees.get(line)) for line in lines},
            "words": [[word, times, self._searched.get(word, 0)] for word, times in counts.most_common()],
            "systems": [system.data(count) for system in self._systems],
        }
