"""Intervals over both texts and seeds. docs/statistics.md derives them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

SEEDS_FOR_A_VERDICT = 3  # with fewer, a result is about these models, and not about their architecture
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    """One quantity of one system."""

    values: np.ndarray  # [seeds]
    deviations: np.ndarray  # [seeds, splits]: what another text might add, from `metrics.halves`

    @classmethod
    def of(cls, means: Collection[float], deviations: Collection[np.ndarray | None]) -> "Estimate | None":
        """Read one cell's rows, one for each seed. Return None if any has too few sentences for an interval."""
        if not len(means) or not all(isinstance(row, np.ndarray) for row in deviations):
            return None
        return cls(np.array(means), np.array(list(deviations)))

    @classmethod
    def of_rows(cls, rows: pd.DataFrame) -> "Estimate | None":
        return cls.of(rows["mean"].to_numpy(), rows["deviations"].to_numpy())

    @property
    def seeds(self) -> int:
        return len(self.values)

    def of_these_models(self) -> "Estimate":
        """The mean of these very models, which another training could not change."""
        return Estimate(self.values.mean(keepdims=True), self.deviations.mean(0, keepdims=True))

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Subtract seed by seed, so both must come from the same models."""
        return Estimate(self.values - other.values, self.deviations - other.deviations)

    def __neg__(self) -> "Estimate":
        return Estimate(-self.values, -self.deviations)


class Interval(NamedTuple):
    value: float
    low: float
    high: float
    p: float  # two-sided, against a value of 0

    @property
    def numbers(self) -> tuple[float, float, float]:
        return self.value, self.low, self.high

    @property
    def sign(self) -> int:
        """The sign of the whole interval: 0 if it holds 0, rounding errors aside."""
        return int(self.low > _ROUNDING) - int(self.high < -_ROUNDING)


def interval(*terms: Estimate) -> Interval:
    """Return the interval for the sum of the means over seeds of terms that were trained independently."""
    value = float(sum(term.values.mean() for term in terms))
    deviations = np.sum([term.deviations.mean(0, dtype=np.float64) for term in terms], axis=0)
    seeded = [term for term in terms if term.seeds > 1]
    # The seeds' means differ partly through the text. That part is in both variances, and must count once.
    in_both = sum(term.deviations.astype(np.float64).var(0, ddof=1).mean() / term.seeds for term in seeded)

    # Each source of noise, as its variance and degrees of freedom
    sources = [(max(0.0, np.mean(deviations**2) - in_both), len(deviations))]
    sources += [(term.values.var(ddof=1) / term.seeds, term.seeds - 1) for term in seeded]
    error = float(sum(variance for variance, _ in sources)) ** 0.5
    if error < _ROUNDING:
        return Interval(value, value, value, p=float(abs(value) <= _ROUNDING))
    freedom = error**4 / sum(variance**2 / degrees for variance, degrees in sources)  # Satterthwaite (1946)
    radius = float(stdtrit(freedom, 0.975)) * error
    return Interval(value, value - radius, value + radius, p=float(2 * stdtr(freedom, -abs(value) / error)))


def holm(p_values: list[float]) -> list[float]:
    """Return p-values adjusted by the method of Holm (1979)."""
    order = np.argsort(p_values, kind="stable")
    remaining_tests = np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * remaining_tests)
    return adjusted.clip(max=1).tolist()
