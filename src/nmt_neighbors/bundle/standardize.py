"""States with each dimension shifted to mean 0 and scaled to variance 1, computed as they are read."""

from typing import Any

import numpy as np

from nmt_neighbors.blocks import each, pieces
from nmt_neighbors.errors import InputError

_BLOCK = 512  # rows; so few that their float64 copy stays in the cache


def _moments(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each dimension's mean and 1 / deviation. Sums are about the first row, so that a constant one gives 0."""
    origin = states[0].astype(np.float64)

    def sums_of(piece: slice) -> np.ndarray:
        block = states[piece] - origin
        return np.stack([block.sum(0), np.einsum("nd,nd->d", block, block)])

    sums = np.sum(each(sums_of, pieces(len(states), _BLOCK)), axis=0)
    mean, square = sums / len(states)
    deviation = np.sqrt(np.maximum(square - mean**2, 0))
    return origin + mean, np.divide(1, deviation, out=np.zeros_like(mean), where=deviation > 0)


class Standardized:
    """Stands in for a float32 matrix that is only ever indexed by rows, so that no copy is held or stored."""

    dtype = np.dtype(np.float32)

    def __init__(self, states: np.ndarray) -> None:
        self._states, self.shape, self.size = states, states.shape, states.size
        self._mean, self._scale = _moments(states)

    def __len__(self) -> int:
        return len(self._states)

    def __getitem__(self, rows: Any) -> np.ndarray:
        standardized = ((self._states[rows] - self._mean) * self._scale).astype(np.float32)
        if not standardized.any(-1).all():
            row = np.arange(len(self))[rows].ravel()[standardized.any(-1).argmin()]
            raise InputError(f"state {row} (from 0) equals the mean state, so it has no cosine: do not standardize")
        return standardized
