"""Streaming candidates past queries in blocks, on several threads and within a memory budget."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from nmt_neighbors.blocks import each, pieces, thread_count
from nmt_neighbors.search.copies import candidate_rows
from nmt_neighbors.search.int8 import codes, kernels, product
from nmt_neighbors.search.int8.codes import Basis, Vectors
from nmt_neighbors.search.problem import Problem, unit
from nmt_neighbors.search.settings import VIEWS

_BYTES_BESIDE_A_VECTOR = 64


@dataclass
class Space:
    """The states. They are held if they fit the budget, and otherwise read and encoded a block at a time.

    BLAS must be held to one thread while its own threads work.
    """

    states: np.ndarray
    types: np.ndarray
    k: int
    memory_mb: int
    threads: int
    known_candidates: np.ndarray | None = None
    basis: Basis = field(init=False)

    def __post_init__(self) -> None:
        self._raw_type = np.dtype(np.float64 if self.states.dtype.itemsize > 4 else np.float32)
        self._vector_bytes = self.width * (1 + self._raw_type.itemsize) + _BYTES_BESIDE_A_VECTOR
        self.is_held = len(self.states) * self._vector_bytes < 0.7 * self.memory_mb * 1e6
        self.use(Basis(unit(self.states[self.sample(1024, seed=1)]).mean(0), None, self.width))

    def use(self, basis: Basis) -> None:
        """Change the basis of the codes. A `TopK` that was begun before must not go on."""
        self.basis = basis
        self._held: Vectors | None = None

    @cached_property
    def candidates(self) -> np.ndarray:
        if self.known_candidates is None:
            return candidate_rows(self.states, self.types, self.k)
        return self.known_candidates

    @property
    def width(self) -> int:
        return self.states.shape[1]

    @property
    def block_rows(self) -> int:
        """The size of a block of candidates. Two can be alive at once, and they get a quarter of the budget."""
        return int(np.clip(self.memory_mb * 1e6 / 8 / self._vector_bytes, 256, 16384))

    def query_chunks(self, queries: np.ndarray, extra_bytes: int = 0) -> list[np.ndarray]:
        """Split the queries into chunks that fit the memory budget. Each chunk costs one more pass."""
        query_bytes = (self.width + _BYTES_BESIDE_A_VECTOR if self.is_held else self._vector_bytes) + 24 * self.k
        budget = self.memory_mb * 1e6
        free_bytes = 0.9 * budget - len(self.states) * self._vector_bytes if self.is_held else budget / 2
        return np.array_split(queries, 1 + int(len(queries) * (query_bytes + extra_bytes) / free_bytes))

    def each(self, task: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        return each(task, items, self.threads)

    def sample(self, count: int, seed: int) -> np.ndarray:
        return np.sort(np.random.RandomState(seed).permutation(self.candidates)[:count])

    def _read(self, rows: np.ndarray) -> np.ndarray:
        raw = np.empty((len(rows), self.width), self._raw_type)
        self.each(lambda piece: np.copyto(raw[piece], self.states[rows[piece]]), pieces(len(rows), codes.PIECE))
        return raw

    @cached_property
    def _all_raw(self) -> np.ndarray:
        states = self.states
        is_ready = isinstance(states, np.ndarray) and states.dtype == self._raw_type and states.flags.c_contiguous
        return np.asarray(states) if is_ready else self._read(np.arange(len(states)))

    def encode(self, raw: np.ndarray, rows: np.ndarray | None = None) -> Vectors:
        """Encode `raw`, which holds the states' `rows`, or without them other vectors, such as centres."""
        places = np.arange(len(raw))
        rows, types = (places, places) if rows is None else (rows, self.types[rows].astype(np.int64))
        vectors = codes.blank(rows, types, raw.astype(self._raw_type, copy=False), places, self.basis)
        self.each(lambda piece: codes.encode(vectors, piece, self.basis), pieces(len(raw), codes.PIECE))
        return vectors

    def load(self, rows: np.ndarray) -> Vectors:
        if not self.is_held:
            return self.encode(self._read(rows), rows)
        self._held = self._held or self.encode(self._all_raw, np.arange(len(self.states)))
        return self._held.take(rows)


@contextmanager
def space_of(problem: Problem) -> Iterator[Space]:
    """Open the space. Our own threads each run whole tiles, which is faster than BLAS's sharing of a product."""
    with threadpool_limits(1):
        yield Space(
            problem.states, problem.types, problem.ranks, problem.settings.memory_mb, thread_count(), problem.candidates
        )


class TopK:
    """The best rows so far of some queries, in both views. A candidate may be offered any number of times."""

    def __init__(self, space: Space, queries: np.ndarray) -> None:
        self.space, self.queries = space, space.load(queries)
        self.cosines = np.full((len(queries), len(VIEWS), space.k), -np.inf, np.float32)
        self.rows = np.full(self.cosines.shape, -1, np.int64)
        self._lists = kernels.Lists(self.cosines, self.rows, product.margin(space.width))

    @property
    def floors(self) -> np.ndarray:
        """By query: the last cosine in the view `other`. A candidate below it can enter neither list."""
        return self.cosines[:, kernels.OTHER, -1]

    @property
    def unfilled(self) -> np.ndarray:
        """The places of the queries that have fewer than k neighbours in a view."""
        return np.flatnonzero(self.rows[:, kernels.OTHER, -1] < 0)

    def compare(self, candidates: Vectors, edges: np.ndarray, shares: list[tuple[np.ndarray, np.ndarray]]) -> None:
        """Run `product.compare` in threads. Each share, of `query_ids` and `starts`, is one thread's task."""

        def task(share: tuple[np.ndarray, np.ndarray]) -> None:
            query_ids, starts = share
            product.compare(self._lists, self.queries, query_ids, starts, candidates, edges)

        self.space.each(task, shares)

    def compare_rows(self, wanted: np.ndarray) -> None:
        """Offer to each query its own few candidates: [queries, any number] of rows."""
        space = self.space

        def task(block: slice) -> None:
            # The next candidate stands in for a row that is none, such as a query from outside the text.
            following = np.searchsorted(space.candidates, wanted[block]).clip(max=len(space.candidates) - 1)
            rows, places = np.unique(space.candidates[following], return_inverse=True)
            kernels.score_each(
                self._lists, self.queries, block.start, space.load(rows), places.reshape(following.shape)
            )

        space.each(task, pieces(len(wanted), max(1, space.block_rows // space.threads // wanted.shape[1])))

    def sweep(self, which: np.ndarray | None = None) -> "TopK":
        """Offer every candidate, after which the lists are exact."""
        space, which = self.space, np.arange(len(self.rows)) if which is None else which
        # More shares than threads, so that one slow thread does not keep the others waiting
        count = space.threads * int(np.clip(len(which) // (4096 * space.threads), 1, 8))
        shares = [(some, np.array([0, len(some)])) for some in np.array_split(which, count)]
        for block in pieces(len(space.candidates) if len(which) else 0, space.block_rows):
            self.compare(space.load(space.candidates[block]), np.array([0, block.stop - block.start]), shares)
        return self

    def frames(self, places: slice = slice(None)) -> Iterator[tuple[str, pd.DataFrame]]:
        for index, view in enumerate(VIEWS):
            rows, cosines = self.rows[places, index], self.cosines[places, index]
            is_filled = rows >= 0
            which, ranks = np.nonzero(is_filled)
            listed = {"rank": ranks.astype(np.int32), "neighbor": rows[is_filled], "cosine": cosines[is_filled]}
            yield view, pd.DataFrame({"query": self.queries.rows[places][which], **listed}, copy=False)
