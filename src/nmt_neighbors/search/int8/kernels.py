"""From pairs whose head's bound is high enough to the lists: the tail's product, then the exact cosine."""

from typing import NamedTuple

import numpy as np

from nmt_neighbors.search.int8.codes import HEAD_SLACK, OFFSET, TAIL_SCALE, WHOLE_SLACK, Vectors, inner, wide_dot

ALL, OTHER = range(2)  # the views
_STRIDE = 32


class Lists(NamedTuple):
    """The best rows so far. Both arrays are [queries, views, k], best first. An empty place has the row -1."""

    cosines: np.ndarray
    rows: np.ndarray
    margin: float  # covers the rounding of a bound's own arithmetic, and of a cosine to float32


@inner
def floor_of(lists: Lists, queries: Vectors, query: int, view: int) -> np.float32:
    """What a bound must reach to enter the list. That of `other` is never the higher one."""
    return np.float32(lists.cosines[query, view, -1] - queries.numbers[query, OFFSET] - lists.margin)


@inner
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


@inner
def _score(lists: Lists, queries: Vectors, query: int, candidates: Vectors, candidate: int) -> None:
    row, last_view = candidates.rows[candidate], np.int64(candidates.types[candidate] != queries.types[query])
    is_known = row == queries.rows[query]
    for rank in range(lists.rows.shape[2]):
        is_known |= lists.rows[query, last_view, rank] == row
    if not is_known:
        product = wide_dot(queries.raw, queries.raw_rows[query], candidates.raw, candidates.raw_rows[candidate])
        cosine = np.float32(product * (queries.inverse_length[query] * candidates.inverse_length[candidate]))
        for view in range(last_view + 1):
            _offer(lists.cosines, lists.rows, query, view, cosine, row)


@inner
def whole_bound(head_bound: float, queries: Vectors, query: int, candidates: Vectors, candidate: int) -> float:
    """Return the tighter bound, with the tails' product in the place of their lengths."""
    product = np.int32(0)
    for column in range(queries.tail.shape[1]):
        product = np.int32(product + np.int32(queries.tail[query, column]) * candidates.tail[candidate, column])
    ours, theirs = queries.numbers, candidates.numbers
    tails = np.float32(product) * ours[query, TAIL_SCALE] * theirs[candidate, TAIL_SCALE]
    wide = ours[query, HEAD_SLACK] * theirs[candidate, HEAD_SLACK]
    return head_bound - wide + tails + ours[query, WHOLE_SLACK] * theirs[candidate, WHOLE_SLACK]


@inner
def consider(lists: Lists, queries: Vectors, query: int, candidates: Vectors, candidate: int, bound: float) -> None:
    needed = floor_of(lists, queries, query, ALL if candidates.types[candidate] == queries.types[query] else OTHER)
    if bound >= needed and whole_bound(bound, queries, query, candidates, candidate) >= needed:
        _score(lists, queries, query, candidates, candidate)


@inner
def consider_all(
    lists: Lists, queries: Vectors, which: np.ndarray, candidates: Vectors, start: int, bounds: np.ndarray
) -> None:
    """`bounds[i, j]` is for query `which[i]` and candidate `start + j`."""
    width = np.uint64(bounds.shape[1])
    for i, query in enumerate(which):
        floor = floor_of(lists, queries, query, OTHER)
        for first in range(np.uint64(0), width, np.uint64(_STRIDE)):
            if first + np.uint64(_STRIDE) <= width:
                hits = np.int32(0)
                for step in range(_STRIDE):  # unsigned and of fixed length, so that it is vectorised
                    hits |= np.int32(bounds[i, np.uint64(first) + np.uint64(step)] >= floor)
                if not hits:
                    continue
            for j in range(np.int64(first), min(np.int64(first) + _STRIDE, bounds.shape[1])):
                if bounds[i, j] >= floor:
                    consider(lists, queries, query, candidates, start + j, bounds[i, j])
                    floor = floor_of(lists, queries, query, OTHER)


@inner
def score_each(lists: Lists, queries: Vectors, first: int, candidates: Vectors, places: np.ndarray) -> None:
    """Offer the candidates in row i of `places` to query `first + i`."""
    for i in range(len(places)):
        for candidate in places[i]:
            _score(lists, queries, first + i, candidates, candidate)
