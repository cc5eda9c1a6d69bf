"""From queries in halves of the text to the deviations of their means, and to intervals."""

import numba
import numpy as np
from scipy.special import stdtrit

from nmt_neighbors.metrics.halves import SPLITS, InHalves

_MIN_RUNS = 4  # of sentences. A mean over fewer gets no interval
_T = stdtrit(SPLITS, 0.975)
# The types that would leave the band are seen, but as many would enter it, and those have no lists. So the loss of a
# query counts twice: its weight falls from 1 to -1, not to 0.
_OUTSIDE_THE_BAND = -1.0


class Spread:
    """Gathers, for each of some cells, the sums from which the difference of the halves' means follows."""

    def __init__(self, cells: int) -> None:
        self._sums = np.zeros((cells, 4, SPLITS))

    def add(self, cells: np.ndarray, queries: InHalves) -> None:
        """A query whose cell is -1 is in none."""
        _add(self._sums, cells, *queries)

    def means_of_halves(self) -> np.ndarray:
        """Return [cells, sides, splits], for queries that all count as in the band. A half without any gives NaN."""
        signed_values, signed_weights, values, weights = self._sums.transpose(1, 0, 2)
        halves = [(values + sign * signed_values, weights + sign * signed_weights) for sign in (-1, 1)]
        return np.stack([sums / np.where(counts > 0, counts, np.nan) for sums, counts in halves], axis=1)

    def deviations(self, cell: int, runs: float) -> np.ndarray | None:
        """Return, by split, half the difference of the halves' means, widened if few runs have the queries."""
        signed_values, signed_weights, values, weights = self._sums[cell]
        if runs < _MIN_RUNS or not weights.any():
            return None
        # The first-order form of (A − B) / 2, which stays finite where a half has no query.
        deviations = (signed_values - signed_weights * values.sum() / weights.sum()) / weights.mean()
        freedom = 1 / (1 / SPLITS + 1 / (runs - 1))
        widening = (runs / (runs - 1)) ** 0.5 * stdtrit(freedom, 0.975) / _T
        return (deviations * widening).astype(np.float32)


def half_width(deviations: np.ndarray) -> float:
    """How far the 95% interval goes on each side of the mean."""
    return float(_T * np.sqrt(np.mean(np.square(deviations, dtype=np.float64))))


@numba.njit(cache=True)
def _add(sums: np.ndarray, cells: np.ndarray, side: np.ndarray, in_band: np.ndarray, means: np.ndarray) -> None:
    for query in range(len(cells)):
        if cells[query] < 0:
            continue
        cell = cells[query]
        for split in range(SPLITS):
            mean = means[query, split]
            counted = mean == mean
            value = np.float64(mean) if counted else 0.0
            weight = np.float64(counted & in_band[query, split])
            signed_weight = (weight + (counted - weight) * _OUTSIDE_THE_BAND) * (2.0 * side[query, split] - 1)
            sums[cell, 0, split] += signed_weight * value
            sums[cell, 1, split] += signed_weight
            sums[cell, 2, split] += weight * value
            sums[cell, 3, split] += weight
