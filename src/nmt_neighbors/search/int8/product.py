"""The product of the heads, with this processor's 8-bit kernel or else with BLAS in float32. Both give one bound."""

import numpy as np

from nmt_neighbors.blocks import pieces
from nmt_neighbors.search.int8 import tile as layout
from nmt_neighbors.search.int8.codes import BIAS, HEAD_SCALE, HEAD_SLACK, ZERO, Vectors, compiled, inner
from nmt_neighbors.search.int8.kernels import OTHER, Lists, consider, consider_all, floor_of
from nmt_neighbors.search.int8.tile import KERNEL, STEP, lowest_bit, tile

_ROWS, _PANEL = KERNEL.rows, KERNEL.panel
_CACHED_BYTES = 256 * 1024  # of panels, which stay in the second-level cache while all the queries pass
_QUERY_TILE, _CANDIDATE_TILE = 768, 2048  # for BLAS


def margin(width: int) -> float:
    """A bound is a sum of a few terms of at most 4 each, but in BLAS it is one of `width` terms."""
    return 4e-6 + (0 if KERNEL.lanes else 4 * (width + 16) * 2.0**-24)


@compiled
def _empty_panels(width: int, count: int) -> np.ndarray:
    """Return zeroed panels that start on the boundary of a cache line."""
    size = count * (width // 4 + 4) * _PANEL
    buffer = np.zeros(size + 16, np.int32)
    skipped = -np.int64(buffer.ctypes.data) % 64 // 4
    return buffer[skipped : skipped + size].reshape(count, width // 4 + 4, _PANEL)


@compiled
def _pack(candidates: Vectors, start: int, stop: int, panels: np.ndarray) -> int:
    """Lay some candidates out as `tile` reads them, and return the number of panels."""
    width, count = candidates.head.shape[1], -((start - stop) // _PANEL)
    signed, as_floats, last = np.empty(width, np.int8), panels.view(np.float32), width // 4
    in_fours = signed.view(np.int32)
    for place in range(count * _PANEL):
        panel, lane, candidate = place // _PANEL, place % _PANEL, start + place
        if candidate >= stop:
            as_floats[panel, last + layout.BIAS, lane] = np.nan  # which reaches no floor
            continue
        total = np.int32(0)
        for column in range(width):
            code = np.int8(candidates.head[candidate, column] - ZERO)
            signed[column], total = code, np.int32(total + code)
        for row in range(last):
            panels[panel, row, lane] = in_fours[row]
        panels[panel, last + layout.CORRECTION, lane] = -ZERO * total
        as_floats[panel, last + layout.SCALE, lane] = candidates.numbers[candidate, HEAD_SCALE]
        as_floats[panel, last + layout.SLACK, lane] = candidates.numbers[candidate, HEAD_SLACK]
        as_floats[panel, last + layout.BIAS, lane] = candidates.numbers[candidate, BIAS]
    return count


@inner
def _load_query(queries: Vectors, query: int, row: int, codes: np.ndarray, numbers: np.ndarray) -> None:
    codes[row] = np.int64(queries.head.ctypes.data) + query * queries.head.shape[1]
    numbers[row, 0], numbers[row, 1] = queries.numbers[query, HEAD_SCALE], queries.numbers[query, HEAD_SLACK]


@inner
def _run_tile(
    codes: np.ndarray, numbers: np.ndarray, panels: np.ndarray, panel: int, bounds: np.ndarray, masks: np.ndarray
) -> int:
    address, steps = np.int64(panels.ctypes.data) + panel * panels.strides[0], (panels.shape[1] - 4) * 4 // STEP
    return tile(codes.ctypes.data, numbers.ctypes.data, address, steps, bounds.ctypes.data, masks.ctypes.data)


@compiled
def _compare_in_8_bits(
    lists: Lists, queries: Vectors, query_ids: np.ndarray, starts: np.ndarray, candidates: Vectors, edges: np.ndarray
) -> None:
    width = queries.head.shape[1]
    panels = _empty_panels(width, max(1, _CACHED_BYTES // (width * _PANEL)))
    codes, masks = np.empty(_ROWS, np.int64), np.empty(_ROWS, np.int64)
    numbers, bounds = np.empty((_ROWS, 3), np.float32), np.empty((_ROWS, _PANEL), np.float32)
    for group in range(len(edges) - 1):
        which = query_ids[starts[group] : starts[group + 1]]
        for start in range(edges[group], edges[group + 1] if len(which) else 0, len(panels) * _PANEL):
            count = _pack(candidates, start, min(start + len(panels) * _PANEL, edges[group + 1]), panels)
            for first in range(0, len(which), _ROWS):
                for row in range(_ROWS):  # a row without a query repeats the last, with a floor that nothing reaches
                    query = which[min(first + row, len(which) - 1)]
                    _load_query(queries, query, row, codes, numbers)
                    numbers[row, 2] = floor_of(lists, queries, query, OTHER) if first + row < len(which) else np.inf
                for panel in range(count):
                    if not _run_tile(codes, numbers, panels, panel, bounds, masks):
                        continue
                    for row in range(_ROWS):
                        while masks[row]:
                            query, lane = which[first + row], lowest_bit(masks[row])
                            masks[row] &= masks[row] - 1
                            consider(
                                lists, queries, query, candidates, start + panel * _PANEL + lane, bounds[row, lane]
                            )
                            numbers[row, 2] = floor_of(lists, queries, query, OTHER)


@compiled
def _bounds_in_8_bits(queries: Vectors, first: int, last: int, candidates: Vectors) -> np.ndarray:
    panels = _empty_panels(queries.head.shape[1], -(-len(candidates.rows) // _PANEL))
    _pack(candidates, 0, len(candidates.rows), panels)
    codes, masks = np.empty(_ROWS, np.int64), np.empty(_ROWS, np.int64)
    numbers, bounds = np.zeros((_ROWS, 3), np.float32), np.empty((_ROWS, _PANEL), np.float32)
    table = np.empty((last - first + _ROWS, len(panels), _PANEL), np.float32)
    for start in range(first, last, _ROWS):
        for row in range(_ROWS):
            _load_query(queries, min(start + row, last - 1), row, codes, numbers)
        for panel in range(len(panels)):
            _run_tile(codes, numbers, panels, panel, bounds, masks)
            for row in range(_ROWS):
                for lane in range(_PANEL):
                    table[start - first + row, panel, lane] = bounds[row, lane]
    return table.reshape(len(table), -1)[: last - first, : len(candidates.rows)]


@compiled
def _factors(vectors: Vectors, places: np.ndarray, are_queries: bool) -> np.ndarray:
    """Return the product's factors. Two more columns add the product of the slacks, and the candidate's bias."""
    width = vectors.head.shape[1]
    factors = np.empty((len(places), width + 2), np.float32)
    for row, place in enumerate(places):
        scale = vectors.numbers[place, HEAD_SCALE]
        for column in range(width):
            factors[row, column] = (np.float32(vectors.head[place, column]) - np.float32(ZERO)) * scale
        factors[row, width] = vectors.numbers[place, HEAD_SLACK]
        factors[row, width + 1] = 1 if are_queries else vectors.numbers[place, BIAS]
    return factors


def _compare_in_float32(
    lists: Lists, queries: Vectors, query_ids: np.ndarray, starts: np.ndarray, candidates: Vectors, edges: np.ndarray
) -> None:
    scratch = np.empty(_QUERY_TILE * _CANDIDATE_TILE, np.float32)
    for group in np.flatnonzero(np.diff(edges) * np.diff(starts)):
        theirs = _factors(candidates, np.arange(edges[group], edges[group + 1]), False)
        for some in pieces(starts[group + 1] - starts[group], _QUERY_TILE):
            which = query_ids[starts[group] :][some].astype(np.int64)
            ours = _factors(queries, which, True)
            for span in pieces(len(theirs), _CANDIDATE_TILE):
                out = scratch[: len(ours) * (span.stop - span.start)].reshape(len(ours), -1)
                bounds = np.matmul(ours, theirs[span].T, out=out)
                consider_all(lists, queries, which, candidates, edges[group] + span.start, bounds)


def compare(
    lists: Lists, queries: Vectors, query_ids: np.ndarray, starts: np.ndarray, candidates: Vectors, edges: np.ndarray
) -> None:
    """For each g, offer the candidates from `edges[g]` to `edges[g + 1]` to `query_ids[starts[g] : starts[g + 1]]`.

    Threads must not share a query.
    """
    in_groups = _compare_in_8_bits if KERNEL.lanes else _compare_in_float32
    in_groups(lists, queries, query_ids.astype(np.int32, copy=False), starts, candidates, edges)


def head_bounds(queries: Vectors, piece: slice, candidates: Vectors) -> np.ndarray:
    """Return bounds [queries of the piece, candidates]. With its query's offset, none is below the cosine."""
    if KERNEL.lanes:
        return _bounds_in_8_bits(queries, piece.start, piece.stop, candidates)
    ours = _factors(queries, np.arange(piece.start, piece.stop), True)
    return ours @ _factors(candidates, np.arange(len(candidates.rows)), False).T
