"""One token's neighbours in their sentences, as plain data."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.analysis.layout import Layer
from nmt_neighbors.annotate import trees
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.identity import Run

ACROSS_VIEWS = {"across": "raw", "centered": "centered"}  # in which the neighbours are the translation's, by space


class Typed(NamedTuple):
    """The marked word of a new sentence, as one model encoded it."""

    words: list[str]
    word_index: int
    tokens: list[str]  # its pieces, or with the unit `word` its type
    states: dict[Layer, np.ndarray]  # [tokens, dimensions]
    notes: list[str]


@dataclass(frozen=True)
class Occurrence:
    token: str
    words: list[str]
    index: int
    piece: int  # within its word, from 0
    line: int | None  # from 0; None in a typed sentence
    row: int | None  # in the bundle
    subtree: tuple[trees.Phrase, int] | None  # with the word's leaf in it
    labels: dict[str, str]

    @classmethod
    def at(cls, bundle: Bundle, row: int) -> "Occurrence":
        token = bundle.tokens.iloc[row]
        line, index = int(token["sentence"]), int(token["word_index"])
        earlier = bundle.tokens["word_index"].iloc[bundle.tokens["sentence"].searchsorted(line) : row]
        tree = trees.parse(bundle.trees[line] or "") if bundle.trees else None
        labels = {name: token[name] for name in bundle.label_columns if pd.notna(token[name])}
        subtree = trees.phrase_above(tree, index) if tree else None
        return cls(
            token["token"], bundle.words_in(line), index, int((earlier == index).sum()), line, row, subtree, labels
        )

    @property
    def marked(self) -> str:
        return " ".join(f"[[{word}]]" if index == self.index else word for index, word in enumerate(self.words))


class Neighbor(NamedTuple):
    occurrence: Occurrence
    cosine: float
    reasons: int  # a mask of `reasons.REASONS`


class Translation(NamedTuple):
    """That of the query's sentence. The links are in the Pharaoh format."""

    words: list[str]
    links: str
    gold: str | None


class Listing(NamedTuple):
    run: Run
    layer: Layer
    view: str
    query: Occurrence
    is_stored: bool  # or else it was searched now
    neighbors: list[Neighbor]
    translation: Translation | None = None  # only in `ACROSS_VIEWS`
