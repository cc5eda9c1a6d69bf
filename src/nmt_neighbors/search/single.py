"""The exact neighbours of one vector, in one pass over the states. It serves look-ups, which cannot wait for set-up."""

import numpy as np
import pandas as pd

from nmt_neighbors.blocks import each, pieces
from nmt_neighbors.search.problem import BLOCK, rank, unit

_MARGIN = 1e-3  # far beyond float32's error in a cosine


class Scanner:
    def __init__(self, states: np.ndarray) -> None:
        self.states = np.asarray(states) if isinstance(states, np.memmap) else states  # a memmap is slow to index
        self._blocks = pieces(len(states), BLOCK)
        self._lengths = np.concatenate(each(self._lengths_in, self._blocks))

    def _lengths_in(self, block: slice) -> np.ndarray:
        states = self.states[block]
        return np.sqrt(np.einsum("nd,nd->n", states, states, dtype=np.float64))

    def rough_cosines(self, vectors: np.ndarray) -> np.ndarray:
        """Return float32 cosines: [states] for one vector, and [states, vectors] for several."""
        directions = unit(vectors).T.astype(np.promote_types(self.states.dtype, np.float32))
        products = np.concatenate([self.states[block] @ directions for block in self._blocks])
        return (products.T / self._lengths).T.astype(np.float32)

    def best(self, vector: np.ndarray, rough: np.ndarray, allowed: np.ndarray, k: int) -> pd.DataFrame:
        """Return `rank neighbor cosine`, as every engine would give them. `allowed` is a mask of the candidates."""
        cosines = rough[allowed]
        kth_best = np.partition(cosines, -k)[-k] if len(cosines) >= k else -np.inf
        near = np.flatnonzero(allowed & (rough >= kth_best - _MARGIN))
        ranked = rank(np.vstack([self.states[near], vector]), np.full(len(near), len(near)), np.arange(len(near)), k)
        return ranked.assign(neighbor=near[ranked["neighbor"]]).drop(columns="query")
