"""Splitting a text into halves, to learn how far a mean would move in another text.

Two halves are two independent texts of half the size, each with its own queries, candidates and frequency band. Half
the difference of their means therefore varies as the whole text's mean does between texts. No half is searched again:
a query's neighbours there are the first of its deep list that lie in its own half. docs/statistics.md has the details.

Sentences are dealt in runs, since those of one document are alike. A sentence's run, and so its side in each split,
depends only on its line. So all systems, layers and seeds are split alike, and their differences are paired.
"""

from typing import NamedTuple

import numba
import numpy as np
import pandas as pd

from nmt_neighbors.search.settings import Settings

SPLITS = 64
_compiled = numba.njit(cache=True, error_model="numpy")
# The runs grow from the start of the text, so that a short text has enough of them too.
_SHORT_RUNS = np.repeat([1, 2, 4, 8, 16], 16)
_LONG_RUN = 32
_RUNS_AT_ONCE = 1024
# Random sides for the neighbours in a query's own run
_COINS = np.random.RandomState(8).randint(0, 2, (1021, SPLITS), np.uint8)


def run_of(lines: np.ndarray) -> np.ndarray:
    ends = _SHORT_RUNS.cumsum()
    return np.searchsorted(ends, lines, "right") + np.maximum(lines - ends[-1], 0) // _LONG_RUN


def _draw_sides(runs: np.ndarray) -> np.ndarray:
    """Draw each run's side in each split, [runs, splits]. It does not depend on the other runs.

    Of each four runs, two go to each side: halves of unequal sizes would differ for that reason alone.
    """
    random, sides = np.random.RandomState(7), []
    for first in range(0, runs[-1] + 1, _RUNS_AT_ONCE):  # in blocks, since line numbers can have large gaps
        draws = random.random_sample((_RUNS_AT_ONCE // 4, 4, SPLITS))
        own = runs[slice(*np.searchsorted(runs, [first, first + _RUNS_AT_ONCE]))] - first
        sides.append(draws[own // 4].argsort(1)[np.arange(len(own)), own % 4] < 2)
    return np.concatenate(sides).astype(np.uint8)


class InHalves(NamedTuple):
    """Queries as each split leaves them. Each array is [queries, splits]."""

    side: np.ndarray  # 0 or 1
    in_band: np.ndarray  # whether it is a query in its half too
    means: np.ndarray  # over its neighbours there; NaN if the metric leaves them all out

    def by_unit(self, units: np.ndarray) -> "InHalves":
        """The mean of each unit's queries: rows 2u and 2u + 1 are unit u's two sides. All must be of one type."""
        in_band, means = _pool(units, *self)
        side = np.arange(len(means), dtype=np.uint8)[:, None].repeat(SPLITS, 1) % 2
        return InHalves(side, in_band, means)


class HalfLists(NamedTuple):
    """Some queries' deep lists, as each split leaves them."""

    starts: np.ndarray  # by query, and one past the last: its first pair
    kept: np.ndarray  # [pairs, splits]: 1 if the pair is in the query's list within its half

    def means(self, values: np.ndarray) -> np.ndarray:
        """[queries, splits], from a value for each pair. NaN stands for a pair, or a query, that is left out."""
        return _means(self.starts, self.kept, values.astype(np.float32))


class Halves:
    """The splits of one text. `sentence` and `types` are by token."""

    def __init__(self, sentence: np.ndarray, types: np.ndarray, settings: Settings) -> None:
        self._types, self._settings = types, settings
        runs, self._run = np.unique(run_of(sentence), return_inverse=True)
        self._sides = _draw_sides(runs)
        self._type_counts = _count_types(types, self._run, self._sides)  # [types, sides, splits]

    def effective_runs(self, queries: np.ndarray, cells: np.ndarray, size: int) -> np.ndarray:
        """For each of `size` cells: how many equal runs its queries are worth (Kish, 1965)."""
        places, run_and_cell = pd.factorize(self._run[queries] * size + cells)
        counts, cell = np.bincount(places).astype(float), run_and_cell % size
        return np.bincount(cell, counts, size) ** 2 / np.bincount(cell, counts**2, size).clip(1)

    def side(self, rows: np.ndarray) -> np.ndarray:
        return self._sides[self._run[rows]]

    def in_band(self, queries: np.ndarray, limits: np.ndarray | None = None) -> np.ndarray:
        """A half has half the band's limits. `limits`, [queries, 2], narrows them for each query."""
        band = self._settings.min_count, self._settings.max_count
        lowest, highest = band if limits is None else limits.clip(*band).T[:, :, None]
        counts = self._type_counts[self._types[queries]]
        in_own_half = np.where(self.side(queries), counts[:, 1], counts[:, 0])
        return (in_own_half >= lowest // 2) & (in_own_half <= (highest + 1) // 2)

    def lists(self, query: np.ndarray, neighbor: np.ndarray) -> HalfLists:
        """Split deep lists, whose pairs come query by query in the order of their ranks."""
        starts = np.flatnonzero(np.diff(query, prepend=-1, append=-1))
        kept = _keep(starts, query, neighbor, self._run, self._sides, _COINS, self._settings.k_in_a_half)
        return HalfLists(starts, kept)


@_compiled
def _count_types(types: np.ndarray, run: np.ndarray, sides: np.ndarray) -> np.ndarray:
    counts = np.zeros((types.max() + 1, 2, SPLITS), np.int32)
    for row in range(len(types)):
        for split in range(SPLITS):
            counts[types[row], sides[run[row], split], split] += 1
    return counts


@_compiled
def _keep(
    starts: np.ndarray,
    query: np.ndarray,
    neighbor: np.ndarray,
    run: np.ndarray,
    sides: np.ndarray,
    coins: np.ndarray,
    length: int,
) -> np.ndarray:
    kept = np.empty((starts[-1], SPLITS), np.uint8)
    taken = np.empty(SPLITS, np.int32)
    for place in range(len(starts) - 1):
        taken[:] = 0
        for pair in range(starts[place], starts[place + 1]):
            ours, theirs = sides[run[query[pair]]], sides[run[neighbor[pair]]]
            if run[query[pair]] == run[neighbor[pair]]:
                # It would never be in the other half, and its kind would be twice as common as in the real list.
                theirs = coins[(query[pair] + neighbor[pair]) % len(coins)]
            for split in range(SPLITS):
                keep = (ours[split] == theirs[split]) & (taken[split] < length)
                kept[pair, split] = keep
                taken[split] += keep
    return kept


@_compiled
def _means(starts: np.ndarray, kept: np.ndarray, values: np.ndarray) -> np.ndarray:
    means = np.empty((len(starts) - 1, SPLITS), np.float32)
    sums, counts = np.empty(SPLITS, np.float32), np.empty(SPLITS, np.float32)
    for query in range(len(means)):
        sums[:], counts[:] = 0, 0
        for pair in range(starts[query], starts[query + 1]):
            value = values[pair]
            if not np.isnan(value):
                for split in range(SPLITS):
                    weight = np.float32(kept[pair, split])
                    sums[split] += weight * value
                    counts[split] += weight
        for split in range(SPLITS):
            means[query, split] = sums[split] / counts[split]
    return means


@_compiled
def _pool(units: np.ndarray, side: np.ndarray, in_band: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shape = (2 * (units.max() + 1), SPLITS)
    sums, counts, inside = np.zeros(shape, np.float32), np.zeros(shape, np.float32), np.zeros(shape, np.bool_)
    for query in range(len(units)):
        for half in range(2):
            row = 2 * units[query] + half
            for split in range(SPLITS):
                mean = means[query, split]
                counted = (side[query, split] == half) & (mean == mean)
                sums[row, split] += mean if counted else np.float32(0)
                counts[row, split] += np.float32(counted)
                inside[row, split] |= counted & in_band[query, split]
    return inside, sums / counts
