"""Choosing the explorer's occurrences, and gathering their neighbours as compact plain data."""

import functools
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors import trees
from nmt_neighbors.explore.reasons import explain
from nmt_neighbors.search.problem import VIEWS, Settings
from nmt_neighbors.stored import StoredRun

_MAX_OCCURRENCES, _OF_A_WORD = 5000, 3
_WORD = 2**24  # a word's place is its sentence times this, plus its index


def _places(tokens: pd.DataFrame) -> np.ndarray:
    return tokens["sentence"].to_numpy() * _WORD + tokens["word_index"].to_numpy()


def _queries(tokens: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """By place: the first piece of the word that is a query."""
    places, rows = _places(tokens), settings.queries(pd.factorize(tokens["token"])[0])
    pieces = np.searchsorted(places, places[rows], "right") - np.searchsorted(places, places[rows])
    found = pd.DataFrame({"row": rows, "word": tokens["word"].array[rows], "whole": pieces == 1}, index=places[rows])
    return found[~found.index.duplicated()]


def _choose(queries: list[pd.DataFrame]) -> tuple[np.ndarray, int]:
    """Places, most wanted first: those that most systems searched, then a few of every word before more of any."""
    found = (
        pd.concat(queries).groupby(level=0).agg(word=("word", "first"), whole=("whole", "any"), runs=("row", "size"))
    )
    found = found.sample(frac=1, random_state=13).sort_values("runs", ascending=False, kind="stable")
    words = pd.factorize(found["word"].str.lower())[0]
    turn = pd.Series(words).groupby(words).cumcount() // _OF_A_WORD
    order = np.lexsort((words, turn + 2 * ~found["whole"].to_numpy(), -found["runs"]))
    return found.index.to_numpy()[order[:_MAX_OCCURRENCES]], len(found)


class _System(NamedTuple):
    about: dict[str, Any]
    asked: pd.Series  # by occurrence: the piece that is the query
    pairs: pd.DataFrame  # layer, view, occurrence, place, piece, cosine, reasons


class Language:
    """Everything that the explorer could show of one text; `data` cuts it to a size."""

    def __init__(self, runs: list[StoredRun], settings: Settings) -> None:
        queries = [_queries(run.bundle(run.layers[-1]).tokens, settings) for run in runs]
        self.occurrences, self._total = _choose(queries)
        self._words: dict[int, list[str]] = {}
        self._trees: dict[int, str | None] = {}
        self._systems = [self._gather(run, own, settings.k) for run, own in zip(runs, queries, strict=True)]
        self._tree = functools.cache(lambda sentence: trees.parse(self._trees[sentence] or ""))

    def _gather(self, run: StoredRun, queries: pd.DataFrame, k: int) -> _System:
        bundle = run.annotated(run.bundle(run.layers[-1]))[0]
        places, pieces = _places(bundle.tokens), bundle.tokens["token"].array
        rows = queries["row"].reindex(self.occurrences).reset_index(drop=True).dropna().astype(int)
        pairs = pd.concat(
            run.lists(layer, view, rows.to_numpy()).assign(layer=layer, view=view)
            for layer in run.layers
            for view in VIEWS
        )
        neighbor = pairs["neighbor"].to_numpy()
        wanted = np.unique(places[np.concatenate([rows, neighbor])] // _WORD)
        words = bundle.tokens[np.isin(places // _WORD, wanted) & (np.diff(places, prepend=-1) > 0)]
        self._words |= words["word"].astype(object).groupby(words["sentence"]).agg(list).to_dict()
        self._trees |= {sentence: bundle.trees[sentence] if bundle.trees else None for sentence in wanted.tolist()}
        pairs = pairs.assign(
            occurrence=rows.index[pd.Index(rows).get_indexer(pairs["query"])],
            place=places[neighbor],
            piece=pieces[neighbor],
            reasons=explain(bundle, run.lexicon()[0], k, pairs),
        )
        return _System(run.identity | {"layers": run.layers}, pd.Series(pieces[rows.to_numpy()], rows.index), pairs)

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
