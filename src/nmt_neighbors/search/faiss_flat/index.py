"""Exact search with FAISS's flat index."""

import logging
from collections.abc import Iterator
from typing import Any

import faiss
import numpy as np
import pandas as pd

from nmt_neighbors.blocks import pieces
from nmt_neighbors.search.copies import candidate_rows
from nmt_neighbors.search.problem import BLOCK, ByView, by_view, rank, unit
from nmt_neighbors.search.settings import VIEWS

_LOG = logging.getLogger(__name__)
_MARGIN = 4e-6  # several times the rounding error of a float32 product of unit vectors
_SPARE = 8
_GPU_MAX_FETCH = 2048
_PAIR_COST = 50  # scoring a single pair takes as long as so many pairs in a matrix product


class _Index:
    def __init__(self, states: np.ndarray, rows: np.ndarray, device: str) -> None:
        self.rows = rows
        self._cpu = faiss.IndexFlatIP(states.shape[1])
        self._cpu.codes.resize(len(rows) * self._cpu.code_size)  # claim the memory once; add() would double it
        self._cpu.codes.resize(0)
        for start in range(0, len(rows), BLOCK):
            self._cpu.add(unit(states[rows[start : start + BLOCK]]).astype(np.float32))
        self._gpu: Any = faiss.index_cpu_to_all_gpus(self._cpu) if device == "cuda" else None

    def search(self, vectors: np.ndarray, fetch: int) -> tuple[np.ndarray, np.ndarray]:
        index = self._gpu if self._gpu is not None and fetch <= _GPU_MAX_FETCH else self._cpu
        scores, places = index.search(unit(vectors).astype(np.float32), min(fetch, len(self.rows)))
        return scores, self.rows[places]


def _shortlist(scores: np.ndarray, allowed: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Mark the fetched rows that may be among the best k, and the queries for which more may lie unfetched."""
    kth = np.where(allowed & (allowed.cumsum(1, dtype=np.int32) == k), scores, -np.inf).max(1)
    return allowed & (scores >= kth[:, None] - _MARGIN), scores[:, -1] >= kth - _MARGIN


def _allowed(types: np.ndarray, queries: np.ndarray, rows: np.ndarray) -> dict[str, np.ndarray]:
    """By view, which of `rows` [queries or 1, rows] each query may have as a neighbour."""
    return {"all": rows != queries[:, None], "other": types[rows] != types[queries, None]}


def _in_float64(
    states: np.ndarray, types: np.ndarray, queries: np.ndarray, candidates: np.ndarray, k: int
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Brute force, for the queries that have more near ties than float32 can order."""
    vectors = unit(states[queries])
    pairs: dict[str, list[np.ndarray]] = {view: [] for view in VIEWS}
    for block in pieces(len(candidates), BLOCK):
        rows = candidates[block]
        cosines = (vectors @ unit(states[rows]).T).astype(np.float32)
        for view, allowed in _allowed(types, queries, rows[None]).items():
            own = np.where(allowed, cosines, -np.inf)
            kth = np.sort(own)[:, -min(k, len(rows)), None]
            is_tied = allowed & (own == kth)
            which, place = np.nonzero((own > kth) | (is_tied & (is_tied.cumsum(1, dtype=np.int32) <= k)))
            pairs[view].append(np.stack([queries[which], rows[place]]))
    for view, found in pairs.items():
        query, neighbor = np.hstack(found)
        yield view, rank(states, query, neighbor, k)


def search(
    states: np.ndarray,
    types: np.ndarray,
    queries: np.ndarray,
    k: int,
    device: str = "cpu",
    candidates: np.ndarray | None = None,
) -> ByView:
    """Return both views' lists. A query fetches k more rows than its type has, so that `other` keeps k."""
    index = _Index(states, candidate_rows(states, types, k) if candidates is None else candidates, device)
    own_type_sizes = np.bincount(types[index.rows], minlength=types.max() + 1)[types]
    frames = [(view, rank(states, queries[:0], queries[:0], k)) for view in VIEWS]
    queries = queries[np.argsort(own_type_sizes[queries], kind="stable")]
    tied = [queries[:0]]
    for chunk in pieces(len(queries)):
        waiting = queries[chunk]
        fetch = k + _SPARE + int(own_type_sizes[waiting].max())
        for batch in np.array_split(waiting, min(len(waiting), 1 + len(waiting) * fetch // 8_000_000)):
            scores, rows = index.search(states[batch], fetch)
            lists = {view: _shortlist(scores, allowed, k) for view, allowed in _allowed(types, batch, rows).items()}
            has_many_ties = np.zeros(len(batch), bool)
            for chosen, may_lack_rows in lists.values():
                has_many_ties |= may_lack_rows & (fetch < len(index.rows))
                has_many_ties |= (chosen.sum(1) - k - _SPARE) * _PAIR_COST > len(index.rows)
            for view, (chosen, _) in lists.items():
                which, place = np.nonzero(chosen & ~has_many_ties[:, None])
                frames.append((view, rank(states, batch[which], rows[which, place], k)))
            tied.append(batch[has_many_ties])
        _LOG.info("searched %d of %d queries", chunk.stop, len(queries))
    remaining = np.concatenate(tied)
    for batch_places in pieces(len(remaining), 512):
        frames += _in_float64(states, types, remaining[batch_places], index.rows, k)
    return by_view(frames)
