"""States with each dimension shifted to mean 0 and scaled to variance 1, computed as they are read."""

from functools import cached_property
from typing import Any

import numpy as np

from nmt_neighbors.errors import InputError

_BLOCK = 8192


class Standardized:
    """Stands in for a float32 matrix that is only ever indexed by rows, so that no copy is held or stored."""

    dtype = np.dtype(np.float32)

    def __init__(self, states: np.ndarray) -> None:
        self._states, self.shape, self.size = states, states.shape, states.size

    def __len__(self) -> int:
        return len(self._states)

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean, and 1 / deviation. Sums are taken about the first row, so a constant dimension gives exactly 0."""
        origin, sums = self._states[0].astype(np.float64), np.zeros((2, self.shape[1]))
        for start in range(0, len(self), _BLOCK):
            block = self._states[start : start + _BLOCK] - origin
            sums += block.sum(0), np.einsum("nd,nd->d", block, block)
        mean, square = sums / len(self)
        deviation = np.sqrt(np.maximum(square - mean**2, 0))
        return origin + mean, np.divide(1, deviation, out=np.zeros_like(mean), where=deviation > 0)

    def __getitem__(self, rows: Any) -> np.ndarray:
        mean, scale = self._moments
        found = ((self._states[rows] - mean) * scale).astype(np.float32)
        if not found.any(-1).all():
            row = np.arange(len(self))[rows].ravel()[found.any(-1).argmin()]
            raise InputError(f"state {row} (from 0) equals the mean state, so it has no cosine: do not standardize")
        return found
