"""A bundle in memory, and the views of it that are searched and shown."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from nmt_neighbors.bundle.standardize import Standardized
from nmt_neighbors.files.text import clean
from nmt_neighbors.languages import lower

Sentences = dict[int, list[str]]  # each one's words, by its line from 0
LABEL = "label_"  # the start of the name of a column of labels, and of its metric
SAME_WORD = "_same_word"  # the end of the name of its second metric
WORDS_IN_A_LINE = 2**24  # a word's place is its sentence times this, plus its index


class WordCounts(NamedTuple):
    """Each word's count and place in the whole text, so that all models choose the same queries."""

    counts: np.ndarray  # how often the row's type occurs in the whole text
    places: np.ndarray


@dataclass
class Bundle:
    states: np.ndarray  # [tokens, dimensions], mapped rather than read
    tokens: pd.DataFrame
    embeddings: np.ndarray | None = None  # [types, dimensions]
    vocab: list[str] | None = None
    trees: list[str | None] | None = None  # by sentence number
    meta: dict[str, Any] = field(default_factory=dict)
    space: str = "raw"  # or "standardized"; it applies to `parts`
    words: Sentences | None = None  # the whole text, if the bundle lists it: then a word may have no token
    language: str = ""  # empty if it is not known

    @property
    def raw_parts(self) -> dict[str, np.ndarray]:
        """The full states, and each range of columns that `meta` names."""
        spans = {"full": (0, None)} | (self.meta.get("parts") or {})
        return {name: self.states[:, start:end] for name, (start, end) in spans.items()}

    @cached_property
    def parts(self) -> dict[str, np.ndarray]:
        raw = self.raw_parts
        return raw if self.space == "raw" else {name: cast(np.ndarray, Standardized(raw[name])) for name in raw}

    @property
    def types(self) -> np.ndarray:
        """For each token, a number that is equal for tokens of one type."""
        return pd.factorize(self.tokens["token"])[0]

    @property
    def places(self) -> np.ndarray:
        """For each token, a number that is equal for the pieces of one word, in every bundle of the text."""
        return self.tokens["sentence"].to_numpy() * WORDS_IN_A_LINE + self.tokens["word_index"].to_numpy()

    @property
    def pool(self) -> str | None:
        """How the states of a bundle of words were pooled; None in a bundle of tokens."""
        return self.meta.get("pool") if self.meta.get("unit") == "word" else None

    @cached_property
    def word_counts(self) -> WordCounts | None:
        if not self.pool:
            return None
        text = (self.words or self.sentences()).values()
        counts = Counter(lower(word, self.language) for words in text for word in words)
        return WordCounts(np.array([counts[name] for name in self.tokens["token"].tolist()]), self.places)

    @property
    def label_columns(self) -> list[str]:
        return [name for name in self.tokens if name.startswith(LABEL)]

    @property
    def missing_annotations(self) -> list[str]:
        columns = [name for name in ("lemma", "upos") if name not in self.tokens]
        return columns + (["trees"] if self.trees is None else [])

    @property
    def line_count(self) -> int:
        """The lines of the text, as far as the bundle knows of them."""
        return len(self.words) if self.words else int(self.tokens["sentence"].iloc[-1]) + 1

    def sentences(self) -> Sentences:
        """Return the words of each sentence that has a token."""
        if self.words is not None:
            return {number: self.words[number] for number in self.tokens["sentence"].unique().tolist()}
        words = self.tokens.drop_duplicates(["sentence", "word_index"])
        sentences: Sentences = {}
        for number, word in zip(words["sentence"].tolist(), words["word"].tolist(), strict=True):
            sentences.setdefault(number, []).append(word)
        return sentences

    def words_in(self, sentence: int) -> list[str]:
        if self.words is not None:
            return self.words[sentence]
        start, end = self.tokens["sentence"].searchsorted([sentence, sentence + 1])
        return self.tokens.iloc[start:end].drop_duplicates("word_index")["word"].tolist()

    def rows_of(self, word: str) -> np.ndarray:
        """The tokens of every occurrence of a word as a user types it, in any case."""
        typed, words = lower(clean(word), self.language), self.tokens["word"]
        spellings = typed, typed.replace(" ", "_")  # the second is how a treebank's word with a space is kept
        return np.flatnonzero(words.isin([each for each in words.unique() if lower(each, self.language) in spellings]))

    def with_annotations(self, table: pd.DataFrame) -> "Bundle":
        """Return a copy whose missing annotations are filled in from an annotator's table of sentences."""
        tokens = self.tokens.copy()
        places = list(zip(tokens["sentence"].tolist(), tokens["word_index"].tolist(), strict=True))

        def by_sentence(column: str) -> dict[int, Any]:
            return dict(table[["sentence", column]].dropna().itertuples(index=False))

        for column in table.columns.difference(["sentence", "tree"], sort=False):
            known = by_sentence(column)
            if known and column not in tokens:
                values = [known[sentence][index] if sentence in known else None for sentence, index in places]
                if any(values):
                    tokens[column] = pd.Series(values, dtype="str")
        trees = self.trees
        if trees is None and "tree" in table and (parsed := by_sentence("tree")):
            trees = [parsed.get(number) for number in range(tokens["sentence"].max() + 1)]
        return replace(self, tokens=tokens, trees=trees)
