"""Intervals over both sentences and seeds. docs/statistics.md derives them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from nmt_neighbors.metrics.bootstrap import percentiles


@dataclass(frozen=True)
class Estimate:
    """One quantity of one system."""

    values: np.ndarray  # [seeds]
    deviations: np.ndarray  # [seeds, resamples]

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Seed by seed, so both must come from the same models."""
        return Estimate(self.values - other.values, self.deviations - other.deviations)

    def __neg__(self) -> "Estimate":
        return Estimate(-self.values, -self.deviations)


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def sign(self) -> int:
        """0 if the interval holds 0, rounding errors aside."""
        return int(self.low > 1e-12) - int(self.high < -1e-12)


def interval(*terms: Estimate) -> Interval:
    """For the sum of the terms' means over their seeds. Different terms were trained independently."""
    value = float(sum(term.values.mean() for term in terms))
    deviations = np.sum([term.deviations.mean(0, dtype=np.float64) for term in terms], axis=0)
    seeded = [(term, len(term.values)) for term in terms if len(term.values) > 1]
    if not seeded:
        return Interval(value, *(value + percentiles(deviations)).tolist())
    between = np.array([term.values.var(ddof=1) / seeds for term, seeds in seeded])
    # The seeds' means differ partly through which sentences were drawn. That part is in both variances.
    twice = sum(term.deviations.astype(np.float64).var(0, ddof=1).mean() / seeds for term, seeds in seeded)
    variance = max(0, (deviations**2).mean() - twice) + between.sum()
    spread = sum(part**2 / (seeds - 1) for part, (_, seeds) in zip(between, seeded, strict=True))
    reach = float(stdtrit(min(variance**2 / spread, 1e6) if spread else 1e6, 0.975) * variance**0.5)
    return Interval(value, value - reach, value + reach)
