"""The compiled inner loops of the CPU engines."""

from typing import NamedTuple

import numba
import numpy as np

_compiled = numba.njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
_STRIDE = 32


class Vectors(NamedTuple):
    """Some rows of the states, ready to be compared. `head @ head.T` is never below the cosine, but for rounding."""

    rows: np.ndarray
    types: np.ndarray
    raw: np.ndarray  # [n, dimensions], as stored
    scale: np.ndarray  # 1 / length, in float64
    head: np.ndarray  # the leading coordinates of the unit vector, and last the tail's length if there is a tail
    tail: np.ndarray  # the other coordinates


@_compiled
def _wide_dot(left: np.ndarray, i: int, right: np.ndarray, j: int) -> float:
    total = 0.0
    for column in range(left.shape[1]):
        total += np.float64(left[i, column]) * np.float64(right[j, column])
    return total


@_compiled
def _dot(left: np.ndarray, i: int, right: np.ndarray, j: int) -> np.float32:
    total = np.float32(0)
    for column in range(left.shape[1]):
        total += left[i, column] * right[j, column]
    return total


@_compiled
def normalize(raw: np.ndarray, scale: np.ndarray, unit: np.ndarray) -> None:
    for row in range(len(raw)):
        factor = 1 / np.sqrt(_wide_dot(raw, row, raw, row))
        scale[row] = factor
        for column in range(raw.shape[1]):
            unit[row, column] = raw[row, column] * factor


@_compiled
def _offer(cosines: np.ndarray, rows: np.ndarray, query: int, view: int, cosine: np.float32, row: int) -> None:
    """Insert into a list that is sorted by falling cosine, then rising row, unless the row is there already."""
    place = cosines.shape[2]
    while place and (
        cosine > cosines[query, view, place - 1]
        or (cosine == cosines[query, view, place - 1] and row < rows[query, view, place - 1])
    ):
        place -= 1
    if place == cosines.shape[2] or (place and rows[query, view, place - 1] == row):
        return
    for later in range(cosines.shape[2] - 1, place, -1):
        cosines[query, view, later] = cosines[query, view, later - 1]
        rows[query, view, later] = rows[query, view, later - 1]
    cosines[query, view, place], rows[query, view, place] = cosine, row


@_compiled
def update(
    bounds: np.ndarray,
    which: np.ndarray,
    queries: Vectors,
    start: int,
    candidates: Vectors,
    cosines: np.ndarray,
    rows: np.ndarray,
    margin: np.float32,
) -> None:
    """Offer to both views' lists [queries, 2, k] every pair whose bound could put it there.

    `bounds[i, j]` is for query `which[i]` and candidate `start + j`. The `other` list ends no higher than the `all`
    list, so one comparison with it dismisses nearly every pair.
    """
    last, width = cosines.shape[2] - 1, np.uint64(bounds.shape[1])
    for i in range(len(which)):
        query = which[i]
        floor = cosines[query, 1, last] - margin
        for first in range(np.uint64(0), width, np.uint64(_STRIDE)):
            if first + np.uint64(_STRIDE) <= width:
                hits = np.int32(0)
                for step in range(_STRIDE):  # unsigned and of fixed length, so that it is vectorised
                    hits |= np.int32(bounds[i, np.uint64(first) + np.uint64(step)] >= floor)
                if not hits:
                    continue
            for j in range(np.int64(first), min(np.int64(first) + _STRIDE, bounds.shape[1])):
                score = bounds[i, j]
                if score < floor:
                    continue
                candidate = start + j
                same = candidates.types[candidate] == queries.types[query]
                needed = cosines[query, 0, last] - margin if same else floor
                if score < needed or candidates.rows[candidate] == queries.rows[query]:
                    continue
                if queries.tail.shape[1]:
                    score -= queries.head[query, -1] * candidates.head[candidate, -1]
                    if score + _dot(queries.tail, query, candidates.tail, candidate) < needed:
                        continue
                product = _wide_dot(queries.raw, query, candidates.raw, candidate)
                cosine = np.float32(product * (queries.scale[query] * candidates.scale[candidate]))
                _offer(cosines, rows, query, 0, cosine, candidates.rows[candidate])
                if not same:
                    _offer(cosines, rows, query, 1, cosine, candidates.rows[candidate])
                    floor = cosines[query, 1, last] - margin


@_compiled
def update_each(first: int, queries: Vectors, candidates: Vectors, cosines: np.ndarray, rows: np.ndarray) -> None:
    """Offer candidate i to query `first + i`."""
    for i in range(len(candidates.rows)):
        query, row = first + i, candidates.rows[i]
        product = _wide_dot(queries.raw, query, candidates.raw, i)
        cosine = np.float32(product * (queries.scale[query] * candidates.scale[i]))
        if row != queries.rows[query]:
            for view in range(1 + (candidates.types[i] != queries.types[query])):
                _offer(cosines, rows, query, view, cosine, row)
