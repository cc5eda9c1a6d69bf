"""A bundle with one state for each word, pooled from those of its pieces."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from nmt_neighbors.blocks import pieces
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.bundle.pooling import Pooled
from nmt_neighbors.errors import InputError
from nmt_neighbors.languages import lower


def tokens_digest(text: Bundle) -> str:
    """Return a digest that is equal for two bundles if they cut the same sentences into the same pieces."""
    rows = pd.util.hash_pandas_object(text.tokens[["sentence", "word_index", "token"]], index=False)
    return hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()


def tokenization(text: Bundle) -> str:
    """Return what is equal for two bundles whose states can be compared one by one."""
    return "word" if text.pool else tokens_digest(text)


def automatic_unit(texts: Iterable[Iterable[Bundle]]) -> str:
    """Return `word` if the systems of any text differ in their tokens, and otherwise `token`."""
    return "word" if any(len(set(map(tokens_digest, systems))) > 1 for systems in texts) else "token"


def pooled_word(vectors: np.ndarray, pool: str) -> np.ndarray:
    return Pooled(vectors, np.array([0]), pool)[0]


class Words:
    """The words of one model's text. `bundle` is the same for all its layers, but for the states."""

    def __init__(self, text: Bundle, language: str, pool: str) -> None:
        self._pieces, self._pool = text, pool
        self._starts = np.flatnonzero(np.diff(text.places, prepend=-1))
        self._ends = np.append(self._starts[1:], len(text.tokens))
        tokens = self._tokens(language)
        self.bundle = replace(text, tokens=tokens, language=language, meta=self.meta_of(text))
        if text.embeddings is not None:
            self.bundle.vocab, self.bundle.embeddings = self._embeddings(tokens["token"], text.embeddings)

    def meta_of(self, layer: Bundle) -> dict[str, object]:
        return layer.meta | {"unit": "word", "pool": self._pool}

    def _label(self, name: str) -> pd.Series:
        """A word has the label of whichever of its pieces have one."""
        by_word = self._pieces.tokens[name].groupby(self._pieces.places)
        if (is_mixed := by_word.nunique() > 1).any():
            row = int(self._starts[is_mixed.argmax()])
            raise InputError(
                f"`{name}` does not fit the words: the pieces of '{self._pieces.tokens['word'][row]}' (from row {row}) "
                "have different labels. Give a word one label, or analyse tokens"
            )
        return by_word.first().reset_index(drop=True)

    def _tokens(self, language: str) -> pd.DataFrame:
        tokens = self._pieces.tokens.iloc[self._starts].reset_index(drop=True)
        types = pd.Series([lower(word, language) for word in tokens["word"]], dtype="str")
        return tokens.assign(token=types, **{name: self._label(name) for name in self._pieces.label_columns})

    def _embeddings(self, types: pd.Series, embeddings: np.ndarray) -> tuple[list[str] | None, np.ndarray | None]:
        """Each type's, at its first occurrence. A type is left out if a piece that it needs has none."""
        rows = pd.Index(self._pieces.vocab).get_indexer(self._pieces.tokens["token"])
        vocab, vectors = [], []
        for word, name in types.drop_duplicates().items():
            own = rows[self._starts[word] : self._ends[word]]
            own = {"mean": own, "first": own[:1], "last": own[-1:]}[self._pool]
            if own.min() >= 0:
                vocab.append(name)
                vectors.append(embeddings[own].mean(0, dtype=np.float64))
        return (vocab, np.array(vectors, np.promote_types(embeddings.dtype, np.float32))) if vocab else (None, None)

    def pooled(self, states: np.ndarray) -> np.ndarray:
        """Return the words' states, which are computed as they are read."""
        return cast(np.ndarray, Pooled(states, self._starts, self._pool))

    def pool_into(self, target: np.ndarray, states: np.ndarray) -> None:
        """Write the words' states into `target`, [words, dimensions], which may be a mapped file."""
        pooled = self.pooled(states)
        for block in pieces(len(target)):
            target[block] = pooled[block]


def in_words(bundle: Bundle, language: str, pool: str) -> Bundle:
    """Return the bundle with a state for each word, held in memory."""
    words = Words(bundle, language, pool)
    states = np.empty((len(words.bundle.tokens), bundle.states.shape[1]), bundle.states.dtype)
    words.pool_into(states, bundle.states)
    return replace(words.bundle, states=states)
