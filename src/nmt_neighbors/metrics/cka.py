"""Linear centred kernel alignment (Kornblith et al., 2019), with the unbiased estimator of Song et al. (2012)."""

from functools import cached_property

import numpy as np

from nmt_neighbors.metrics.halves import SPLITS, Halves, InHalves
from nmt_neighbors.metrics.spread import Spread, half_width

MOST_IN_A_MATRIX = 2000  # states whose kernel is held whole


class Kernel:
    """The dot products of some centred states with each other."""

    def __init__(self, states: np.ndarray) -> None:
        centred = states - states.mean(0, dtype=np.float64)
        centred /= np.abs(centred).max() or 1  # which changes no alignment, and keeps fourth powers finite
        self.diagonal = np.einsum("nd,nd->n", centred, centred)
        self._is_whole = len(states) <= MOST_IN_A_MATRIX
        self._matrix = centred @ centred.T if self._is_whole else centred

    def terms(self, other: "Kernel") -> np.ndarray:
        """Return each state's term of the unbiased Hilbert-Schmidt independence criterion, up to a common factor."""
        ours = self._matrix if self._is_whole else self._matrix @ (self._matrix.T @ other._matrix)
        count, own = len(ours), self.diagonal * other.diagonal
        off_diagonal = np.einsum("nd,nd->n", ours, other._matrix) - own
        # Centred, a row without its diagonal sums to minus that diagonal.
        return (
            off_diagonal
            + self.diagonal.sum() * other.diagonal.sum() / count / (count - 1) / (count - 2)
            - 2 * own / (count - 2)
        )

    @cached_property
    def own_terms(self) -> np.ndarray:
        return self.terms(self)


def between(ours: Kernel, theirs: Kernel, rows: np.ndarray, halves: Halves) -> dict[str, float]:
    """Return the columns `cka cka_low cka_high` for two kernels of the tokens `rows`, if neither is constant."""
    if len(rows) < 4 or min(ours.own_terms.mean(), theirs.own_terms.mean()) <= 0:
        return {}
    shared = ours.terms(theirs) / np.sqrt(ours.own_terms.mean() * theirs.own_terms.mean())
    cka = float(shared.mean())
    # Each state's first-order effect. It is in two places of a kernel: its row and its column.
    effects = 2 * shared - cka * sum(side.own_terms / side.own_terms.mean() for side in (ours, theirs))
    spread, one_cell = Spread(cells=1), np.zeros(len(rows), np.int32)
    by_split = effects.astype(np.float32)[:, None].repeat(SPLITS, 1)
    spread.add(one_cell, InHalves(halves.side(rows), np.ones(by_split.shape, bool), by_split))
    (runs,) = halves.effective_runs(rows, one_cell, size=1)
    if (deviations := spread.deviations(0, runs)) is None:
        return {"cka": cka}
    return {
        "cka": cka,
        "cka_low": cka - half_width(deviations),
        "cka_high": max(cka, min(1, cka + half_width(deviations))),
    }
