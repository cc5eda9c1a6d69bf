"""The settings of a search, and the queries that they choose."""

import numbers
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from nmt_neighbors.errors import InputError, suggestion
from nmt_neighbors.search.engines import ENGINES

if TYPE_CHECKING:
    from nmt_neighbors.bundle.contents import WordCounts

VIEWS = ("all", "other")
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it scrambles a number


@dataclass(frozen=True)
class Settings:
    k: int = 10
    min_count: int = 10  # a query's type occurs from `min_count` to `max_count` times
    max_count: int = 2000
    search: str = "exact"  # the engine
    recall: float = 0.99  # the approximate search's target
    sample: int | None = None  # how many of the queries are searched; None for all
    memory_mb: int = field(default=2000, compare=False)  # it changes no list

    def __post_init__(self) -> None:
        for name in ("k",) if self.sample is None else ("k", "sample"):
            value = getattr(self, name)
            if not (isinstance(value, numbers.Real) and float(value).is_integer()):
                raise InputError(f"`{name}` must be a whole number, not {value!r}")
        for name, value in vars(self).items():  # NumPy's numbers cannot be written as JSON
            if isinstance(value, numbers.Real):
                is_count = name != "recall" and float(value).is_integer()
                object.__setattr__(self, name, int(float(value)) if is_count else float(value))
        if self.k < 1 or not 1 <= self.min_count <= self.max_count:
            raise InputError("k must be at least 1, and min_count from 1 to max_count")
        if self.search not in ENGINES:
            raise InputError(f"unknown search '{self.search}'; {suggestion(str(self.search), ENGINES)}")
        if not 0 < self.recall <= 1:
            raise InputError(f"recall is a share, above 0 and at most 1, not {self.recall}")
        if self.memory_mb < 1 or (self.sample is not None and self.sample < 1):
            raise InputError("sample and memory_mb must be at least 1")

    @property
    def k_in_a_half(self) -> int:
        """The length of a list in half of the text, for the intervals.

        With k / 2 it would reach as far as the whole text's, and with k it would be as noisy. This lies between.
        """
        return round(self.k / 2**0.5)

    @property
    def depth(self) -> int:
        """The ranks that are searched, so that most lists in a half are full."""
        return 2 * self.k_in_a_half + max(2, 8 - self.k)

    def queries(self, types: np.ndarray, word_counts: "WordCounts | None" = None) -> np.ndarray:
        """Return the queries' rows. The same tokens give the same sample, so that systems share their queries."""
        rows = self.in_band(types, word_counts)
        if self.sample and word_counts:  # a word's random key depends only on its place in the text
            keys = word_counts.places[rows].astype(np.uint64) * _GOLDEN
            return np.sort(rows[np.argsort((keys ^ keys >> np.uint64(32)) * _GOLDEN)[: self.sample]])
        return np.sort(np.random.RandomState(1).permutation(rows)[: self.sample]) if self.sample else rows

    def in_band(self, types: np.ndarray, word_counts: "WordCounts | None" = None) -> np.ndarray:
        counts = word_counts.counts if word_counts else np.bincount(types)[types]
        rows = np.flatnonzero((counts >= self.min_count) & (counts <= self.max_count))
        if not len(rows):
            raise InputError(
                f"no token occurs from {self.min_count} to {self.max_count} times (counts run from {counts.min()} "
                f"to {counts.max()}), so there are no queries: use more text, or change min_count and max_count"
            )
        return rows
