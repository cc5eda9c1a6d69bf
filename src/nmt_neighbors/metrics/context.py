"""What the metrics know about each token, as integer arrays."""

from functools import cache, cached_property

import numpy as np
import pandas as pd

from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.lexicon.spelling import key_of
from nmt_neighbors.metrics import subtrees
from nmt_neighbors.search import exact

POS_ROWS = {"NOUN": ("NOUN", "PROPN"), "VERB": ("VERB", "AUX"), "ADJ": ("ADJ",), "ADV": ("ADV",)}
_CONTENT_TAGS = ("NOUN", "PROPN", "VERB", "ADJ", "ADV")
BANDS = np.array([step * 10**power for power in range(9) for step in (1, 2, 5)])


class PairSet:
    """A set of pairs of numbers below 2**31, asked about many pairs at once."""

    def __init__(self, left: np.ndarray, right: np.ndarray) -> None:
        self._codes = pd.Index(self._code(left, right)).unique()

    @staticmethod
    def _code(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return (left.astype(np.int64) << 32) + right

    def holds(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self._codes.get_indexer(self._code(left, right)) >= 0


class Context:
    """What the metrics know of the tokens, embeddings and annotations. One serves every layer and part."""

    def __init__(self, bundle: Bundle, relations: pd.DataFrame | None, k: int) -> None:
        self.bundle, self.relations, self.k = bundle, relations, k
        self.tokens = bundle.tokens
        self.types = bundle.types
        self.sentence = self.tokens["sentence"].to_numpy()
        rows = np.arange(len(self.tokens))
        # Both count pieces, from 1.
        self.position = rows - np.searchsorted(self.sentence, self.sentence) + 1
        self.position_from_end = np.searchsorted(self.sentence, self.sentence, "right") - rows
        self._searched_types: list[int] = []
        self._nearest_types: list[pd.DataFrame] = []
        self._near_types = PairSet(rows[:0], rows[:0])

    @cached_property
    def band(self) -> np.ndarray:
        """By token: the count of its type, rounded down to 1, 2, 5, 10, 20, ..."""
        counts = self.bundle.word_counts.counts if self.bundle.word_counts else np.bincount(self.types)[self.types]
        return BANDS[np.searchsorted(BANDS, counts, "right") - 1]

    @cached_property
    def places(self) -> np.ndarray:
        return self.bundle.places

    @property
    def merged_tags(self) -> pd.Series:
        """By token: its universal tag, with the tags of one row of `POS_ROWS` as one."""
        return self.tokens["upos"].replace({tag: name for name, tags in POS_ROWS.items() for tag in tags})

    @cached_property
    def tags(self) -> np.ndarray:
        """By token: a number for its merged tag."""
        return pd.factorize(self.merged_tags, use_na_sentinel=False)[0]

    @cached_property
    def is_content_word(self) -> np.ndarray:
        return self.tokens["upos"].isin(_CONTENT_TAGS).to_numpy()

    @cached_property
    def labels(self) -> dict[str, np.ndarray]:
        """By column, and by token: a number for its label; -1 for none."""
        return {name: pd.factorize(self.tokens[name])[0] for name in self.bundle.label_columns}

    @cached_property
    def has_several_labels(self) -> dict[str, np.ndarray]:
        """By column, and by token: whether its lemma has two or more labels in the text."""
        _, lemmas = self.keys
        return {name: self.tokens[name].groupby(lemmas).transform("nunique").to_numpy() > 1 for name in self.labels}

    @cached_property
    def whole_word(self) -> np.ndarray:
        return ~self.tokens.duplicated(["sentence", "word_index"], keep=False).to_numpy()

    @cached_property
    def vocab_row(self) -> np.ndarray:
        """By token; -1 if its type has no embedding."""
        return pd.Index(self.bundle.vocab).get_indexer(self.tokens["token"])

    def are_near_embeddings(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """For pairs of tokens: whether the right one's type is among the k nearest to the left one's.

        A type's nearest ones are found when it is first asked about, so only the queries' types are ever searched.
        """
        assert self.bundle.embeddings is not None
        ours, theirs = self.vocab_row[left], self.vocab_row[right]
        new = np.setdiff1d(pd.unique(ours), [-1, *self._searched_types])
        if len(new):
            self._searched_types += new.tolist()
            self._nearest_types.append(exact.nearest_rows(self.bundle.embeddings, new, self.k))
            nearest = pd.concat(self._nearest_types)
            self._near_types = PairSet(nearest["query"].to_numpy(), nearest["neighbor"].to_numpy())
        return self._near_types.holds(ours, theirs)

    @cached_property
    def _keys(self) -> tuple[np.ndarray, pd.Index]:
        """`keys`, and the text of each number in it."""
        words = self.tokens["word"]
        lemmas = self.tokens["lemma"].fillna(words) if "lemma" in self.tokens else words
        codes, spellings = pd.factorize(pd.concat([words, lemmas]))
        numbers, names = pd.factorize(pd.Index([key_of(spelling, self.bundle.language) for spelling in spellings]))
        return numbers[codes].reshape(2, -1), names

    @property
    def keys(self) -> np.ndarray:
        """[2, tokens]: numbers for the lower-cased word and lemma, under which the wordnet is asked."""
        numbers, _ = self._keys
        return numbers

    @property
    def key_names(self) -> pd.Index:
        _, names = self._keys
        return names

    def share_a_key(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """For pairs of tokens: whether the word or lemma of one is the word or lemma of the other."""
        return np.any([ours == theirs for ours in self.keys[:, left] for theirs in self.keys[:, right]], axis=0)

    def are_related(self, related: PairSet, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """For pairs of tokens: whether `related` holds a key of one with a key of the other."""
        holds = [related.holds(ours, theirs) for ours in self.keys[:, left] for theirs in self.keys[:, right]]
        return np.any(holds, axis=0)

    def related_by(self, relation: str | None) -> PairSet:
        """The pairs of keys in one of the wordnet's relations, or with None in any."""
        assert self.relations is not None
        rows = self.relations[self.relations["relation"] == relation] if relation else self.relations
        respelled = cache(lambda key: key_of(key, self.bundle.language))  # an earlier release stored other keys
        left, right = (self.key_names.get_indexer(rows[column].map(respelled)) for column in ("key", "related"))
        occurs = (left >= 0) & (right >= 0)
        return PairSet(left[occurs], right[occurs])

    @cached_property
    def related(self) -> PairSet:
        return self.related_by(None)

    def is_in_lexicon(self, rows: np.ndarray) -> np.ndarray:
        """Return whether the wordnet knows each token's word or lemma. A key that it knows is its own synonym."""
        return np.any([self.related.holds(key, key) for key in self.keys[:, rows]], axis=0)

    @cached_property
    def subtrees(self) -> subtrees.Subtrees:
        return subtrees.intern(self.bundle.trees or [])

    @property
    def has_trees(self) -> bool:
        return len(self.subtrees.shape) > 0

    @cached_property
    def parsed_word(self) -> np.ndarray:
        """By token: its word's place in `subtrees`; -1 if the sentence has no tree."""
        first = self.subtrees.first_word[self.sentence]
        return np.where(first >= 0, first + self.tokens["word_index"].to_numpy(), -1)
