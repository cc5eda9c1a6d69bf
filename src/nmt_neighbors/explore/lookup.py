"""Looking up one word's neighbours. The word is of the analysed text, or of a typed sentence."""

import functools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from nmt_neighbors.analysis.across import across_of
from nmt_neighbors.analysis.layout import Layer
from nmt_neighbors.analysis.stored import Analysis, StoredRun
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.errors import InputError
from nmt_neighbors.explore import reasons
from nmt_neighbors.explore.across import OtherLanguage
from nmt_neighbors.explore.listing import ACROSS_VIEWS, Listing, Neighbor, Occurrence, Typed
from nmt_neighbors.search.settings import VIEWS
from nmt_neighbors.search.single import Scanner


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

    def __init__(self, stored: StoredRun, analysis: Analysis) -> None:
        both = across_of(analysis, stored.run)
        self._other_language = OtherLanguage(both) if both else None
        self.views = [*VIEWS, *(ACROSS_VIEWS if both else ())]
        self.stored, self.bundle = stored, stored.annotated
        self._types, self._names = pd.factorize(self.bundle.tokens["token"])
        self._places = self.bundle.places
        self._states = functools.cache(lambda layer: stored.states(layer).states)
        self.scanner = functools.cache(lambda layer: Scanner(self._states(layer)))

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
            by_view[view].append(Neighbor(Occurrence.at(self.bundle, row), cosine, mask))
        return by_view

    def _across(self, query: Occurrence, vector: np.ndarray, layer: Layer, views: list[str]) -> Iterator[Listing]:
        for view in filter(ACROSS_VIEWS.__contains__, views):
            if not self._other_language:
                raise InputError(f"{self.stored.run} was not analysed across languages, so it has no view '{view}'")
            yield self._other_language.listing(query, vector, layer, view)

    def of_token(self, row: int, layer: Layer, views: list[str], reads_lists: bool = True) -> Iterator[Listing]:
        """A token that was no query is searched now. Without `reads_lists` any is, which is faster in a large run."""
        query, vector = Occurrence.at(self.bundle, row), self._states(layer)[row]
        if within := [view for view in views if view in VIEWS]:
            lists = {view: self.stored.lists(layer, view, np.array([row])) for view in within if reads_lists}
            is_stored = any(map(len, lists.values()))
            if not is_stored:
                lists = self._search(layer, within, vector, query.token, row)
            for view, neighbors in self._neighbors(self.bundle, row, lists).items():
                yield Listing(self.stored.run, layer, view, query, is_stored, neighbors)
        yield from self._across(query, vector, layer, views)

    def of_typed(self, typed: Typed, piece: int, layer: Layer, views: list[str]) -> Iterator[Listing]:
        token, vector = typed.tokens[piece], typed.states[layer][piece]
        query = Occurrence(token, typed.words, typed.word_index, piece, None, None, None, {})
        if within := [view for view in views if view in VIEWS]:
            bundle = _with_typed_token(self.bundle, token, typed.words[typed.word_index])
            lists = self._search(layer, within, vector, token, row=None)
            for view, neighbors in self._neighbors(bundle, len(self._types), lists).items():
                yield Listing(self.stored.run, layer, view, query, False, neighbors)
        yield from self._across(query, vector, layer, views)
