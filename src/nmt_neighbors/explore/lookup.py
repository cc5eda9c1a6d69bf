"""One word's neighbours in their sentences, as plain data. The word is of the analysed text, or of a typed sentence."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.analysis.layout import Layer
from nmt_neighbors.analysis.stored import StoredRun
from nmt_neighbors.annotate import trees
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.explore import reasons
from nmt_neighbors.identity import Run
from nmt_neighbors.search.single import Scanner


class Typed(NamedTuple):
    """The marked word of a new sentence, as one model encoded it."""

    words: list[str]
    word_index: int
    tokens: list[str]  # its pieces, or with the unit `word` its type
    states: dict[Layer, np.ndarray]  # [tokens, dimensions]


@dataclass(frozen=True)
class Occurrence:
    token: str
    words: list[str]
    index: int
    line: int | None  # from 0; None in a typed sentence
    row: int | None  # in the bundle
    subtree: tuple[trees.Phrase, int] | None  # with the word's leaf in it
    labels: dict[str, str]

    @property
    def marked(self) -> str:
        return " ".join(f"[[{word}]]" if index == self.index else word for index, word in enumerate(self.words))


class Neighbor(NamedTuple):
    occurrence: Occurrence
    cosine: float
    reasons: int  # a mask of `reasons.REASONS`


class Listing(NamedTuple):
    run: Run
    layer: Layer
    view: str
    query: Occurrence
    is_stored: bool  # or else it was searched now
    neighbors: list[Neighbor]


def _occurrence(bundle: Bundle, row: int) -> Occurrence:
    token = bundle.tokens.iloc[row]
    line, index = int(token["sentence"]), int(token["word_index"])
    tree = trees.parse(bundle.trees[line] or "") if bundle.trees else None
    labels = {name: token[name] for name in bundle.label_columns if pd.notna(token[name])}
    subtree = trees.phrase_above(tree, index) if tree else None
    return Occurrence(token["token"], bundle.words_in(line), index, line, row, subtree, labels)


def _with_typed_token(bundle: Bundle, token: str, word: str) -> Bundle:
    """Append the token, in a sentence of its own. Its lemma is the word's usual one in the text."""
    line = int(bundle.tokens["sentence"].iloc[-1]) + 1
    row = {"sentence": line, "token": token, "word_index": 0, "word": word}
    if "lemma" in bundle.tokens:
        row["lemma"] = next(iter(bundle.tokens["lemma"].iloc[bundle.rows_of(word)].mode()), word)
    tokens = pd.concat([bundle.tokens, pd.DataFrame([row])], ignore_index=True)
    return replace(bundle, tokens=tokens, trees=bundle.trees and [*bundle.trees[:line], None])


class Lookup:
    """Look-ups in one run. It keeps what it has read, so that the next word comes faster."""

    def __init__(self, stored: StoredRun) -> None:
        self.stored, self.bundle = stored, stored.annotated
        self._types, self._names = pd.factorize(self.bundle.tokens["token"])
        self._places = self.bundle.places
        self.scanner = functools.cache(lambda layer: Scanner(stored.states(layer).states))

    def rows_at(self, place: int) -> list[int]:
        """Return the rows of the word at one of `Bundle.places`."""
        return list(range(*np.searchsorted(self._places, [place, place + 1])))

    def _search(
        self, layer: Layer, views: list[str], vector: np.ndarray, token: str, row: int | None
    ) -> dict[str, pd.DataFrame]:
        scanner, own_type = self.scanner(layer), self._names.get_indexer([token])[0]
        allowed = {"all": np.arange(len(self._types)) != row, "other": self._types != own_type}
        rough = scanner.rough_cosines(vector)
        return {view: scanner.best(vector, rough, allowed[view], self.stored.settings.k) for view in views}

    def _neighbors(self, bundle: Bundle, query: int, lists: dict[str, pd.DataFrame]) -> dict[str, list[Neighbor]]:
        """Return the lists by view. `query` is a row of `bundle`."""
        pairs = pd.concat(lists, names=["view"]).assign(query=query).reset_index("view")
        pairs["reasons"] = reasons.explain(bundle, self.stored.relations, self.stored.settings.k, pairs)
        by_view: dict[str, list[Neighbor]] = {view: [] for view in lists}
        for view, row, cosine, mask in pairs[["view", "neighbor", "cosine", "reasons"]].itertuples(index=False):
            by_view[view].append(Neighbor(_occurrence(self.bundle, row), cosine, mask))
        return by_view

    def of_token(self, row: int, layer: Layer, views: list[str], reads_lists: bool = True) -> Iterator[Listing]:
        """A token that was no query is searched now. Without `reads_lists` any is, which is faster in a large run."""
        query = _occurrence(self.bundle, row)
        lists = {view: self.stored.lists(layer, view, np.array([row])) for view in views if reads_lists}
        is_stored = any(map(len, lists.values()))
        if not is_stored:
            lists = self._search(layer, views, self.scanner(layer).states[row], query.token, row)
        for view, neighbors in self._neighbors(self.bundle, row, lists).items():
            yield Listing(self.stored.run, layer, view, query, is_stored, neighbors)

    def of_typed(self, typed: Typed, layer: Layer, views: list[str]) -> Iterator[Listing]:
        for token, vector in zip(typed.tokens, typed.states[layer], strict=True):
            query = Occurrence(token, typed.words, typed.word_index, None, None, None, {})
            bundle = _with_typed_token(self.bundle, token, typed.words[typed.word_index])
            lists = self._search(layer, views, vector, token, row=None)
            for view, neighbors in self._neighbors(bundle, len(self._types), lists).items():
                yield Listing(self.stored.run, layer, view, query, False, neighbors)
