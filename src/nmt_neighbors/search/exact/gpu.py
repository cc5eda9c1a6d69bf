"""Exact search on a GPU. The same code runs on the CPU, slowly.

A half-precision product bounds every cosine from above. Only the pairs whose bound reaches the end of a query's list
are scored in float64, and the lists are ranked on the GPU too, so the host does little but read the states.
"""

import logging
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from nmt_neighbors.blocks import pieces
from nmt_neighbors.search.copies import candidate_rows
from nmt_neighbors.search.exact.gpu_bound import GROUP, Bound, DeviceStates, columns_for
from nmt_neighbors.search.exact.gpu_lists import Lists
from nmt_neighbors.search.settings import VIEWS

_LOG = logging.getLogger(__name__)
_ALL, _OTHER = map(VIEWS.index, ("all", "other"))
_LARGEST_TILE = 4096


class _Budget(NamedTuple):
    """How the GPU's memory is shared out."""

    held_rows: int  # of the states, as queries or candidates
    tile_bytes: int  # for the bounds of a tile of queries
    pairs: int  # that are scored in float64 at once

    @classmethod
    def within(cls, memory: int, states: np.ndarray, k: int) -> "_Budget":
        width = states.shape[1]
        row_bytes = width * states.dtype.itemsize + 2 * columns_for(width) + 16 * k + 64
        pairs = min(memory // 10 // (40 * width), 2**17)
        return cls(max(2, int(0.6 * memory) // row_bytes), memory // 5, max(1, pairs))


class _Slab:
    """Offers some of the candidates to the lists of some of the queries."""

    def __init__(
        self, held: DeviceStates, types: np.ndarray, candidates: np.ndarray, lists: Lists, budget: _Budget
    ) -> None:
        self.held, self.lists, self.budget = held, lists, budget
        self.query_places, self.candidate_places = held.places(lists.queries), held.places(candidates)
        self.bound = Bound(held, self.candidate_places, budget.pairs)
        # The candidates of a query's own type are by_type[own_start : own_start + own_count].
        sizes = np.bincount(types[candidates], minlength=types.max() + 1)
        self.by_type = held.on_device(types[candidates]).argsort()
        self.own_start, self.own_count = (sizes.cumsum() - sizes)[types[lists.queries]], sizes[types[lists.queries]]

    def tiles(self) -> Iterator[np.ndarray]:
        """Yield tiles of queries whose types are about as frequent, since a tile's first sets the size for all."""
        waiting = np.argsort(-self.own_count, kind="stable")
        while len(waiting):
            query_bytes = 2.1 * self.bound.columns + 48 * self.own_count[waiting[0]] + 1024 * self.lists.k
            size = int(np.clip(self.budget.tile_bytes // query_bytes, 1, _LARGEST_TILE))
            size = size // 256 * 256 or size  # the product's kernels work in such blocks
            yield waiting[:size]
            waiting = waiting[size:]

    def _own_columns(self, tile: np.ndarray) -> Tensor:
        """[tile, most frequent type]: the candidates of each query's type, filled up with a padding column."""
        start, count = self.held.on_device(self.own_start[tile, None]), self.held.on_device(self.own_count[tile, None])
        steps = torch.arange(max(1, int(self.own_count[tile].max())), device=start.device)
        columns = self.by_type[(start + steps).clamp(max=len(self.by_type) - 1)]
        return columns.masked_fill(steps >= count, self.bound.columns - 1)

    def compare(self, tile: np.ndarray) -> None:
        """Offer the candidates to a tile of queries, given as positions among the lists' queries."""
        members = self.held.on_device(tile)
        places = self.query_places[members]
        bounds, offsets = self.bound.of(places)

        own_columns = self._own_columns(tile)
        own_bounds = bounds.gather(1, own_columns)
        bounds.scatter_(1, own_columns, -torch.inf)
        own_places = self.candidate_places[own_columns.clamp(max=len(self.by_type) - 1)]
        own_bounds.masked_fill_(own_places == places[:, None], -torch.inf)  # the query itself

        def floor(view: int) -> Tensor:
            return self.bound.floor(self.lists.last_cosines(members, view), offsets)

        def offer(views: list[int], query: Tensor, neighbor_places: Tensor) -> None:
            cosines = self.held.cosines(places[query], neighbor_places, self.budget.pairs)
            self.lists.offer(members, views, query, self.held.rows[neighbor_places], cosines)

        for query, column in self._reaching(bounds, GROUP, lambda: floor(_OTHER)):
            offer([_ALL, _OTHER], query, self.candidate_places[column])
        for query, column in self._reaching(own_bounds, 1, lambda: floor(_ALL)):
            offer([_ALL], query, own_places[query, column])

    def _reaching(self, bounds: Tensor, group: int, floor: Callable[[], Tensor]) -> Iterator[tuple[Tensor, Tensor]]:
        """The (query, column) of each bound that reaches its query's floor, which rises as the caller offers them.

        Columns are dismissed `group` at a time, by their maximum.
        """
        while group > 1 and bounds.size(1) < 4 * self.lists.k * group:
            group //= 2
        groups = bounds.view(len(bounds), -1, group)
        maxima = groups.amax(2)

        # The best pair of each of the k best groups goes first, since it brings the floor close to its last height.
        best_groups = maxima.topk(min(self.lists.k, maxima.size(1)), sorted=False).indices
        everyone = torch.arange(len(bounds), device=bounds.device)[:, None]
        likeliest = best_groups * group + groups[everyone, best_groups].argmax(2)
        query, place = (bounds.gather(1, likeliest) >= floor()[:, None]).nonzero(as_tuple=True)
        yield query, likeliest[query, place]
        bounds.scatter_(1, likeliest, -torch.inf)

        for hits in (maxima >= floor()[:, None]).nonzero().split(self.budget.pairs):
            query, hit_group = hits.unbind(1)
            hit, place = (groups[query, hit_group] >= floor()[query, None]).nonzero(as_tuple=True)
            yield query[hit], hit_group[hit] * group + place


def search(
    states: np.ndarray,
    types: np.ndarray,
    queries: np.ndarray,
    k: int,
    device: str,
    memory: int | None = None,
    candidates: np.ndarray | None = None,
) -> dict[str, pd.DataFrame]:
    """Both views' lists for `queries`, which are rows in rising order.

    `memory` is in bytes, by default what is free on the GPU. States that fit it are read once. Otherwise the
    candidates pass in several slabs, for each of as few chunks of queries as possible.
    """
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False  # the bound assumes float32 sums
    if memory is None:
        torch.cuda.empty_cache()
        memory = torch.cuda.mem_get_info()[0]
    candidates = candidate_rows(states, types, k) if candidates is None else candidates
    k = min(k, len(candidates))
    budget = _Budget.within(memory, states, k)
    fits = len(_union(queries, candidates, len(states))) <= budget.held_rows
    chunk_size = max(1, len(queries) if fits else min(len(queries), budget.held_rows // 2))
    slab_size = len(candidates) if fits else budget.held_rows - chunk_size

    frames: dict[str, list[pd.DataFrame]] = {view: [] for view in VIEWS}
    for chunk in pieces(len(queries), chunk_size) or [slice(0)]:
        lists = Lists(queries[chunk], k, device)
        for slab in pieces(len(candidates), slab_size):
            held = DeviceStates(states, _union(queries[chunk], candidates[slab], len(states)), device)
            best = _Slab(held, types, candidates[slab], lists, budget)
            for tile in best.tiles():
                best.compare(tile)
            del held, best  # before the next slab is loaded
        for view in VIEWS:
            frames[view].append(lists.frame(VIEWS.index(view)))
        _LOG.info("searched %d of %d queries", chunk.stop, len(queries))
    return {view: pd.concat(parts, ignore_index=True) for view, parts in frames.items()}


def _union(first: np.ndarray, second: np.ndarray, rows: int) -> np.ndarray:
    wanted = np.zeros(rows, bool)
    wanted[first] = wanted[second] = True
    return np.flatnonzero(wanted)
