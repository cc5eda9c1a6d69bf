"""One run's neighbour lists for the occurrences that explorer.html holds, packed tightly."""

import base64
import gzip
import itertools
import json
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.analysis.across import StoredAcross
from nmt_neighbors.analysis.layout import Layer
from nmt_neighbors.analysis.stored import StoredRun
from nmt_neighbors.bundle.contents import WORDS_IN_A_LINE, Bundle
from nmt_neighbors.explore import reasons, shown
from nmt_neighbors.explore.listing import ACROSS_VIEWS
from nmt_neighbors.search import lists
from nmt_neighbors.search.copies import candidate_rows
from nmt_neighbors.search.settings import VIEWS, Settings


def _zipped(content: bytes) -> str:
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()


def _packed(*arrays: np.ndarray) -> str:
    """Pack three bytes of each number, a plane at a time, since the high bytes are mostly alike."""
    planes = [(array.ravel() >> shift).astype(np.uint8) for array in arrays for shift in (0, 8, 16)]
    return _zipped(np.concatenate(planes).tobytes())


class _Lists:
    """The lists of the queries `asked`, whose neighbours are tokens of `bundle`. It keeps only what is shown."""

    def __init__(self, bundle: Bundle, asked: np.ndarray, k: int) -> None:
        self._columns, self._places = bundle.tokens[["token", *bundle.label_columns]], bundle.places
        self._asked, self._ranks = pd.Index(asked), min(k, len(bundle.tokens))
        self._cells: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def add(self, layer: Layer, view: str, pairs: pd.DataFrame, masks: np.ndarray) -> None:
        at, shape = (self._asked.get_indexer(pairs["query"]), pairs["rank"]), (len(self._asked), self._ranks)
        rows, cosines_and_masks = np.full(shape, -1, np.int32), np.zeros((*shape, 2), np.int16)
        rows[at] = pairs["neighbor"]
        cosines_and_masks[at] = np.column_stack([(pairs["cosine"].astype(float) * 1000).round(), masks])
        self._cells[f"{shown.layer_number(layer)} {view}"] = rows, cosines_and_masks

    def named_rows(self, count: int) -> np.ndarray:
        is_named = np.zeros(len(self._places) + 1, bool)  # the last is for -1
        for rows, _ in self._cells.values():
            is_named[rows[:count]] = True
        return np.flatnonzero(is_named[:-1])

    def lines(self, rows: np.ndarray) -> np.ndarray:
        return np.unique(self._places[rows] // WORDS_IN_A_LINE)

    def data(self, count: int, rows: np.ndarray) -> dict[str, Any]:
        """Return the first `count` queries' lists. They name a token by its place in `rows`, from 1; 0 is none."""
        numbers, packed = np.zeros(len(self._places) + 1, np.int32), {}
        numbers[rows] = np.arange(1, len(rows) + 1)
        for name, (neighbors, rest) in self._cells.items():
            cosines, masks = rest[:count].astype(np.int32).transpose(2, 0, 1)
            falls = -np.diff(cosines, prepend=1000) % 2048  # small numbers, which pack well
            packed[name] = _packed(numbers[neighbors[:count]], falls, masks)
        lines, indices = np.divmod(self._places[rows], WORDS_IN_A_LINE)
        pieces = rows - np.searchsorted(self._places, self._places[rows])
        columns = {name: pd.factorize(column.iloc[rows]) for name, column in self._columns.items()}
        tokens = {
            "lineSteps": np.diff(lines, prepend=0).tolist(),
            "indices": indices.tolist(),
            "pieces": pieces.tolist(),
        }
        tokens["columns"] = {name: [codes.tolist(), values.tolist()] for name, (codes, values) in columns.items()}
        return {"tokens": tokens, "lists": packed}


class _OtherLanguage:
    def __init__(self, both: StoredAcross, asked: np.ndarray) -> None:
        sides, explained = both.sides, reasons.AcrossLanguages(both)
        self._line_of_query, self._words = sides.sentence[asked], sides.target.sentences()
        lines = np.intersect1d(self._line_of_query, sides.paired_lines).tolist()
        self._lists, self._gold = _Lists(sides.target, asked, both.settings.k), both.written_gold(lines)
        self._links, self._lacking = {}, np.flatnonzero(~np.isin(asked, both.source.queries))
        for layer, (view, space) in itertools.product(both.layers, ACROSS_VIEWS.items()):
            pairs = both.lists(layer, space, asked)
            masks = explained.of(pairs["query"].to_numpy(), pairs["neighbor"].to_numpy())
            self._lists.add(layer, view, pairs.assign(neighbor=pairs["neighbor"] - sides.first_target), masks)
            self._links[f"{shown.layer_number(layer)} {view}"] = both.written_links(layer, space, lines)

    def data(self, count: int) -> dict[str, Any]:
        rows, own_lines = self._lists.named_rows(count), set(self._line_of_query[:count].tolist())

        def of_own_lines(by_line: dict[int, str]) -> dict[int, str]:
            return {line: text for line, text in by_line.items() if line in own_lines}

        lines = own_lines.union(self._lists.lines(rows).tolist()) & self._words.keys()
        return self._lists.data(count, rows) | {
            "sentences": {line: self._words[line] for line in sorted(lines)},
            "links": {name: _zipped(json.dumps(of_own_lines(links)).encode()) for name, links in self._links.items()},
            "gold": of_own_lines(self._gold),
            "lacking": self._lacking[self._lacking < count].tolist(),
        }


def _searched_now(stored: StoredRun, layer: Layer, rows: np.ndarray) -> dict[str, pd.DataFrame]:
    """Return the exact lists of tokens that were no queries."""
    if not len(rows):
        return {}
    states, text, k = np.asarray(stored.states(layer).states), stored.text, stored.settings.k
    settings = Settings(k, memory_mb=min(stored.settings.memory_mb, 400))
    return lists.among(states, text.tokens["token"], rows, candidate_rows(states, text.types, k), settings, k).lists


class System:
    """One run's lists for the words at `places`: those of its queries, and of every piece at the places `whole`."""

    def __init__(self, stored: StoredRun, both: StoredAcross | None, places: np.ndarray, whole: np.ndarray) -> None:
        bundle, k = stored.annotated, stored.settings.k
        turn = pd.Index(places).get_indexer(bundle.places)  # by token
        further = np.setdiff1d(np.flatnonzero((turn >= 0) & np.isin(bundle.places, whole)), stored.queries)
        asked = np.union1d(stored.queries[turn[stored.queries] >= 0], further)
        self._asked = asked[np.argsort(turn[asked], kind="stable")]
        self._turns, self._lists = turn[self._asked], _Lists(bundle, self._asked, k)
        explained = reasons.WithinTheText(bundle, stored.relations, k)
        for layer in stored.layers.numbers:
            searched = _searched_now(stored, layer, further)
            for view in VIEWS:
                pairs = pd.concat([stored.lists(layer, view, asked), searched.get(view)])
                self._lists.add(
                    layer, view, pairs, explained.of(pairs["query"].to_numpy(), pairs["neighbor"].to_numpy())
                )
        self._other_language = _OtherLanguage(both, self._asked) if both else None

    def data(self, place_count: int) -> tuple[dict[str, Any], np.ndarray]:
        """Return the page's data for the first places, and the lines that it names."""
        count = int(np.searchsorted(self._turns, place_count))
        rows = np.union1d(self._lists.named_rows(count), self._asked[:count])
        data = self._lists.data(count, rows) | {"asked": np.searchsorted(rows, self._asked[:count], "right").tolist()}
        if self._other_language:
            data["translation"] = self._other_language.data(count)
        return data, self._lists.lines(rows)
