"""States of spans of tokens, such as words or sentences, computed as they are read."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array


class Pooled:
    """Stands in for a matrix with a row for each span. The spans start at `starts`, and leave no gaps."""

    def __init__(self, states: np.ndarray, starts: np.ndarray, pool: str, dtype: DTypeLike | None = None) -> None:
        self._states, self._pool = states, pool
        self._starts, self._ends = starts, np.append(starts[1:], len(states))
        self.shape, self.dtype = (len(starts), states.shape[1]), np.dtype(dtype or states.dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, spans: Any) -> np.ndarray:
        starts, ends = self._starts[spans], self._ends[spans]
        if self._pool != "mean":
            return np.asarray(self._states[starts if self._pool == "first" else ends - 1])
        lengths = np.ravel(ends - starts)
        edges = np.concatenate([[0], lengths.cumsum()])
        places = np.arange(edges[-1])
        rows = np.repeat(np.ravel(starts) - edges[:-1], lengths) + places
        membership = csr_array((np.ones(len(rows)), places, edges), shape=(len(lengths), len(rows)))
        means = membership @ self._states[rows].astype(np.float64) / lengths[:, None]
        return means.astype(self.dtype).reshape(*np.shape(starts), self.shape[1])
