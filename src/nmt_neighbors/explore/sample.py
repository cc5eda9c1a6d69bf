"""Choosing the explorer's occurrences, and gathering their neighbours as compact plain data."""

import functools
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.analysis.stored import StoredRun
from nmt_neighbors.annotate import trees
from nmt_neighbors.explore.reasons import explain
from nmt_neighbors.search.settings import VIEWS

_MAX_OCCURRENCES = 5000
_OF_A_WORD = 3  # occurrences that a word gets in one turn
_UNKNOWN_LAYER = -1
_WORD = 2**24  # a word's place is its sentence times this, plus its index


def _places(tokens: pd.DataFrame) -> np.ndarray:
    return tokens["sentence"].to_numpy() * _WORD + tokens["word_index"].to_numpy()


def _queries(stored: StoredRun) -> pd.DataFrame:
    """By place: the first piece of the word that is a query."""
    text = stored.layers.text
    places, rows = _places(text.tokens), stored.settings.queries(text.types, text.census)
    piece_counts = np.searchsorted(places, places[rows], "right") - np.searchsorted(places, places[rows])
    columns = {"row": rows, "word": text.tokens["word"].array[rows], "whole": piece_counts == 1}
    queries = pd.DataFrame(columns, index=places[rows])
    return queries[~queries.index.duplicated()]


def _choose(queries: list[pd.DataFrame]) -> tuple[np.ndarray, int]:
    """The places that are shown, and how many there are in all.

    The most wanted come first: those that most systems searched, then a few of every word before more of any.
    """
    by_place = pd.concat(queries).groupby(level=0)
    occurrences = by_place.agg(word=("word", "first"), whole=("whole", "any"), runs=("row", "size"))
    occurrences = occurrences.sample(frac=1, random_state=13).sort_values("runs", ascending=False, kind="stable")
    words = pd.factorize(occurrences["word"].str.lower())[0]
    turn = pd.Series(words).groupby(words).cumcount() // _OF_A_WORD
    turn += 2 * ~occurrences["whole"].to_numpy()  # words in several pieces wait two turns
    order = np.lexsort((words, turn, -occurrences["runs"]))
    return occurrences.index.to_numpy()[order[:_MAX_OCCURRENCES]], len(occurrences)


class _System(NamedTuple):
    about: dict[str, Any]
    asked: pd.Series  # by occurrence: the piece that is the query
    pairs: pd.DataFrame  # layer, view, occurrence, place, piece, cosine, reasons


class Language:
    """Everything that the explorer could show of one text; `data` cuts it to a size."""

    def __init__(self, runs: list[StoredRun]) -> None:
        queries = [_queries(stored.afresh()) for stored in runs]
        self.occurrences, self._total = _choose(queries)
        self._words: dict[int, list[str]] = {}
        self._trees: dict[int, str | None] = {}
        self._systems = [self._gather(stored.afresh(), own) for stored, own in zip(runs, queries, strict=True)]
        self._tree = functools.cache(lambda sentence: trees.parse(self._trees[sentence] or ""))

    def _gather(self, stored: StoredRun, queries: pd.DataFrame) -> _System:
        bundle = stored.annotated
        layers = {layer: _UNKNOWN_LAYER if layer is None else layer for layer in stored.layers.numbers}
        places, pieces = _places(bundle.tokens), bundle.tokens["token"].array
        rows = queries["row"].reindex(self.occurrences).reset_index(drop=True).dropna().astype(int)
        pairs = pd.concat(
            stored.lists(layer, view, rows.to_numpy()).assign(layer=number, view=view)
            for layer, number in layers.items()
            for view in VIEWS
        )
        neighbor = pairs["neighbor"].to_numpy()
        wanted = np.unique(places[np.concatenate([rows, neighbor])] // _WORD)
        words = bundle.tokens[np.isin(places // _WORD, wanted) & (np.diff(places, prepend=-1) > 0)]
        spelled = words["word"].str.replace(" ", "\N{NO-BREAK SPACE}")  # the page splits a sentence at its spaces
        self._words |= spelled.astype(object).groupby(words["sentence"]).agg(list).to_dict()
        self._trees |= {sentence: bundle.trees[sentence] if bundle.trees else None for sentence in wanted.tolist()}
        pairs = pairs.assign(
            occurrence=rows.index[pd.Index(rows).get_indexer(pairs["query"])],
            place=places[neighbor],
            piece=pieces[neighbor],
            reasons=explain(bundle, stored.relations, stored.settings.k, pairs),
        )
        about = stored.run.columns | {"layers": list(layers.values())}
        return _System(about, pd.Series(pieces[rows.to_numpy()], rows.index), pairs)

    def _subtree(self, place: int, shapes: dict[Any, int]) -> tuple[int, int]:
        """The shape's number and the word's leaf in it."""

        def shape(node: trees.Phrase | trees.Leaf) -> Any:
            return node.tag if isinstance(node, trees.Leaf) else (node.label, *map(shape, node.children))

        if not (tree := self._tree(place // _WORD)):
            return -1, 0
        phrase, leaf = trees.phrase_above(tree, place % _WORD)
        return shapes.setdefault(shape(phrase), len(shapes)), leaf

    def data(self, count: int) -> dict[str, Any]:
        """For the first `count` occurrences. A list is flat: place, piece, 1000 cosine, reasons, and again."""
        shown = [system.pairs[system.pairs["occurrence"] < count] for system in self._systems]
        places = np.unique(np.concatenate([self.occurrences[:count], *(pairs["place"] for pairs in shown)]))
        lines, shapes = np.unique(places // _WORD), dict[Any, int]()
        subtrees = [self._subtree(place, shapes) for place in places.tolist()]
        systems = []
        for system, pairs in zip(self._systems, shown, strict=True):
            codes, pieces = pd.factorize(pairs["piece"])
            columns = np.searchsorted(places, pairs["place"]), codes, (pairs["cosine"] * 1000).round(), pairs["reasons"]
            numbers, lists = np.column_stack(columns).astype(int), dict[str, dict[int, list[int]]]()
            for (layer, view, occurrence), rows in pairs.groupby(["layer", "view", "occurrence"]).indices.items():
                lists.setdefault(f"{layer} {view}", {})[int(occurrence)] = numbers[rows].ravel().tolist()
            asked = system.asked[system.asked.index < count].to_dict()
            systems.append(system.about | {"pieces": pieces.tolist(), "asked": asked, "lists": lists})
        return {
            "total": self._total,
            "occurrences": np.searchsorted(places, self.occurrences[:count]).tolist(),
            "lines": lines.tolist(),
            "sentences": [" ".join(self._words[line]) for line in lines.tolist()],
            "sentence": np.searchsorted(lines, places // _WORD).tolist(),
            "word": (places % _WORD).tolist(),
            "shape": [shape for shape, _ in subtrees],
            "leaf": [leaf for _, leaf in subtrees],
            "shapes": list(shapes),
            "systems": systems,
        }
