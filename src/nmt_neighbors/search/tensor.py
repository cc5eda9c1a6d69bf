"""Exact search on a GPU: half-precision products propose, float32 rescores. The same code runs on the CPU."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from nmt_neighbors.search.problem import VIEWS, by_view, contenders, rank

_GROUP = 128  # columns that are dismissed together, by their maximum


class _Side:
    """Rows of the states on the device."""

    def __init__(self, states: np.ndarray, types: np.ndarray, rows: np.ndarray, device: str) -> None:
        self.rows, self.types = torch.as_tensor(rows, device=device), torch.as_tensor(types[rows], device=device)
        self.unit = torch.empty((len(rows), states.shape[1]), device=device)
        native = states.dtype.newbyteorder("=")
        for start in range(0, len(rows), 8192):
            block = torch.as_tensor(np.asarray(states[rows[start : start + 8192]], native), device=device).double()
            self.unit[start : start + 8192] = block / block.norm(dim=1, keepdim=True)
        self.half = self.unit.half()


class _Race:
    def __init__(self, queries: _Side, k: int, pairs_at_once: int) -> None:
        self.queries, self.k, self.pairs_at_once = queries, k, pairs_at_once
        self.best = torch.full((2, len(queries.rows), k), -torch.inf, device=queries.unit.device)
        self.kept: list[tuple[Any, ...]] = []  # query, row, same type, score
        width = queries.unit.shape[1]
        self.fine = (width + 16) * 2.0**-23  # between two float32 scores
        # Each factor and the result are rounded to 11 bits; the sum is kept in float32, perhaps truncated.
        self.coarse = 3.01 * 2.0**-11 + width * 2.0**-22 + self.fine

    def _propose(self, tile: slice, candidates: _Side) -> tuple[Any, Any]:
        queries, count = self.queries, len(candidates.rows)
        scores = queries.half[tile] @ candidates.half.T
        floor_all, floor = self.best[:, tile, -1]
        if count >= self.k and floor.isinf().any():  # no list yet: the tile's own k-th best will do
            others = scores.masked_fill(queries.types[tile, None] == candidates.types, -torch.inf)
            floor = torch.maximum(floor, others.topk(self.k).values[:, -1].float() - self.coarse)
        if count % _GROUP:
            scores = torch.nn.functional.pad(scores, (0, -count % _GROUP), value=-torch.inf)
        groups = scores.view(len(scores), -1, _GROUP)
        query, group = (groups.amax(2) >= (floor - self.coarse)[:, None]).nonzero(as_tuple=True)
        hit, place = (groups[query, group] >= (floor - self.coarse)[query, None]).nonzero(as_tuple=True)
        query, column = query[hit], group[hit] * _GROUP + place
        query, column = query[column < count], column[column < count]
        wanted = queries.types[tile][query] != candidates.types[column]
        wanted |= scores[query, column] >= floor_all[query] - self.coarse
        wanted &= queries.rows[tile][query] != candidates.rows[column]
        return query[wanted] + tile.start, column[wanted]

    def _raise_floor(self, view: int, tile: slice, query: Any, score: Any) -> None:
        score, order = score.sort(descending=True)
        query, order = query[order].sort(stable=True)
        place = torch.arange(len(query), device=query.device) - torch.searchsorted(query, query)
        new, top = torch.full_like(self.best[view, tile], -torch.inf), place < self.k
        new[query[top] - tile.start, place[top]] = score[order][top]
        self.best[view, tile] = torch.cat([self.best[view, tile], new], 1).topk(self.k).values

    def _in_list(self, view: int, query: Any, same: Any, score: Any) -> Any:
        return (score >= self.best[view, query, -1] - self.fine) & (~same if view else True)

    def compare(self, tile: slice, candidates: _Side) -> None:
        proposed = self._propose(tile, candidates)
        for query, column in zip(*(part.split(self.pairs_at_once) for part in proposed), strict=True):
            score = (self.queries.unit[query] * candidates.unit[column]).sum(1)
            same = self.queries.types[query] == candidates.types[column]
            self._raise_floor(0, tile, query, score)
            self._raise_floor(1, tile, query[~same], score[~same])
            keep = self._in_list(0, query, same, score) | self._in_list(1, query, same, score)
            self.kept.append((query[keep], candidates.rows[column[keep]], same[keep], score[keep]))

    def pairs(self, view: int) -> tuple[np.ndarray, np.ndarray]:
        query, row, same, score = map(torch.cat, zip(*self.kept, strict=True))
        keep = self._in_list(view, query, same, score)
        query, order = query[keep].sort()
        return self.queries.rows[query].cpu().numpy(), row[keep][order].cpu().numpy()


def search(
    states: np.ndarray, types: np.ndarray, queries: np.ndarray, k: int, device: str, memory: int | None = None
) -> dict[str, pd.DataFrame]:
    """`memory` is in bytes, by default what is free on the card. A quarter of it holds queries."""
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False  # the margin assumes float32 sums
    memory = memory or torch.cuda.mem_get_info()[0]
    rows, width = contenders(states, types, k), states.shape[1]
    block = int(np.clip(memory // (48 * width) // _GROUP * _GROUP, _GROUP, 65536))
    tile = int(np.clip(memory // (64 * block), 1, 16384))
    found = [(view, rank(states, queries[:0], queries[:0], k)) for view in VIEWS]
    chunk = max(1, memory // 4 // (6 * width + 400 * k))
    for first in range(0, len(queries), chunk):
        race = _Race(_Side(states, types, queries[first : first + chunk], device), k, max(1, memory // (96 * width)))
        for start in range(0, len(rows), block):
            candidates = _Side(states, types, rows[start : start + block], device)
            for offset in range(0, len(race.queries.rows), tile):
                race.compare(slice(offset, offset + tile), candidates)
        found += [(view, rank(states, *race.pairs(index), k)) for index, view in enumerate(VIEWS)]
        del race
    return by_view(found)
