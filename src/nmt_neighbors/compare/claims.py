"""The paper's conclusions as differences, each with the checks that it must survive. docs/statistics.md gives them.

Every difference is turned so that the paper predicts a positive one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.compare.estimate import Estimate
from nmt_neighbors.metrics.groups import END, INTERIOR, START

_FALLS_FROM = 5  # the paper's position
Terms = list[Estimate] | None  # to be added up, each from its own trainings; None if it was not measured


@dataclass(frozen=True)
class System:
    """One system's rows in one direction and view, in the order of its seeds."""

    name: str
    rows: pd.DataFrame
    part: str = "full"

    @property
    def seeds(self) -> int:
        return self.rows["seed"].nunique(dropna=False)

    def _rows(self, metric: str, group: str) -> pd.DataFrame:
        rows = self.rows
        return rows[(rows["part"] == self.part) & (rows["metric"] == metric) & (rows["group"] == group)]

    def _of_every_seed(self, rows: pd.DataFrame) -> Estimate | None:
        return Estimate.of_rows(rows) if len(rows) == self.seeds else None

    def mean(self, metric: str, group: str = "all", value: int | None = None) -> Estimate | None:
        rows = self._rows(metric, group)
        return self._of_every_seed(rows if value is None else rows[rows["value"] == value])

    def content(self, metric: str) -> Estimate | None:
        """Return the metric over content words, less its chance level."""
        rows = self._rows(metric, "content_word").query("value == 1")
        return self._of_every_seed(rows.assign(mean=rows["mean"] - rows["chance"]))

    def fall(self, metric: str) -> Estimate | None:
        """Return the fall over ten positions, by a least-squares line through the means, weighted by their queries."""
        rows = self._rows(metric, "position")
        points = [
            (position, some["n"].mean(), estimate)
            for position, some in rows[rows["value"] >= _FALLS_FROM].groupby("value")
            if (estimate := self._of_every_seed(some))
        ]
        if len(points) < 2:
            return None
        positions, counts, estimates = zip(*points, strict=True)
        offsets = np.array(positions, float) - np.average(positions, weights=counts)
        factors = -10 * offsets * counts / (offsets**2 * counts).sum()
        values = np.tensordot(factors, [estimate.values for estimate in estimates], 1)
        return Estimate(values, np.tensordot(factors, [estimate.deviations for estimate in estimates], 1))


class Systems(NamedTuple):
    """The systems of one direction and view, by their part in the claims."""

    view: str
    recurrent: list[System]
    transformers: list[System]
    untrained: list[System]


class Test(NamedTuple):
    systems: list[System]  # those that the claim is about
    measure: str
    difference: Terms
    checks: dict[str, Terms]
    sides: dict[str, Estimate | None]  # what the difference is between, by name
    controls: tuple[System, ...] = ()  # the further systems that the checks read
    void: str = ""  # why no result can decide


def _between(left: Estimate | None, right: Estimate | None) -> Terms:
    return [left, -right] if left and right else None


def _within(left: Estimate | None, right: Estimate | None) -> Terms:
    return [left - right] if left and right else None


def _alone(estimate: Estimate | None) -> Terms:
    return [estimate] if estimate else None


def _of_two(first: System, second: System, measure: Callable[[System], Estimate | None]) -> dict[str, Estimate | None]:
    return {first.name: measure(first), second.name: measure(second)}


def _embedding(recurrent: System, systems: Systems) -> Iterator[Test]:
    capped = "the same-token share caps it in `all`, so a more lexical model can score lower"
    void = capped if systems.view == "all" else ""
    for transformer in systems.transformers:
        sides = _of_two(transformer, recurrent, lambda system: system.mean("embedding"))
        yield Test([recurrent, transformer], "embedding coverage", _between(*sides.values()), {}, sides, void=void)


def _wordnet(recurrent: System, systems: Systems) -> Iterator[Test]:
    for transformer in systems.transformers:
        sides = _of_two(transformer, recurrent, lambda system: system.content("wordnet"))
        checks = {
            "other lemmas alone": _between(transformer.content("wordnet_related"), recurrent.content("wordnet_related"))
        }
        measure = "WordNet coverage of content words, above chance"
        yield Test([recurrent, transformer], measure, _between(*sides.values()), checks, sides)


def _syntax(recurrent: System, systems: Systems) -> Iterator[Test]:
    confounds = {
        "subtrees of equal length": "equal_length_precision",
        "neighbours in other sentences": "other_sentence_precision",
    }
    for transformer in systems.transformers:
        sides = _of_two(recurrent, transformer, lambda system: system.mean("parseval_precision"))
        checks = {name: _between(recurrent.mean(of), transformer.mean(of)) for name, of in confounds.items()}
        yield Test([recurrent, transformer], "PARSEVAL precision", _between(*sides.values()), checks, sides)


def _second_sign(view: str) -> tuple[str, str]:
    """Name the other sign of a lexical state: embedding coverage in `other`, the same-token share in `all`."""
    return ("same_token", "the same-token share") if view == "all" else ("embedding", "embedding coverage")


def _halves(recurrent: System, systems: Systems) -> Iterator[Test]:
    backward, forward = replace(recurrent, part="backward"), replace(recurrent, part="forward")
    metric, name = _second_sign(systems.view)
    sides = {f"{half.name}, {half.part}": half.content("wordnet") for half in (backward, forward)}
    checks = {name: _within(backward.mean(metric), forward.mean(metric))}
    yield Test([recurrent], "WordNet coverage of content words, above chance", _within(*sides.values()), checks, sides)


def _falls(recurrent: System, systems: Systems) -> Iterator[Test]:
    """Test the fall by position. It must exceed other models', since later positions hold other kinds of words."""
    metric, name = _second_sign(systems.view)
    fall = recurrent.fall("wordnet")
    checks = {name: _alone(recurrent.fall(metric))}
    for kind, controls in {"a Transformer": systems.transformers, "an untrained control": systems.untrained}.items():
        if not controls:
            checks[f"the fall beyond that of {kind}, which is missing"] = None
        for control in controls:
            checks[f"the fall beyond that of {control.name}"] = _between(fall, control.fall("wordnet"))
    measure = f"fall of WordNet coverage in ten positions, from position {_FALLS_FROM}"
    yield Test(
        [recurrent], measure, _alone(fall), checks, {recurrent.name: fall}, (*systems.transformers, *systems.untrained)
    )


def _borders(recurrent: System, systems: Systems) -> Iterator[Test]:
    inside, start, end = (recurrent.mean("concentration", "border", value) for value in (INTERIOR, START, END))
    both = Estimate((start.values + end.values) / 2, (start.deviations + end.deviations) / 2) if start and end else None
    checks = {"the start alone": _within(inside, start), "the end alone": _within(inside, end)}
    sides = {f"{recurrent.name}, interior": inside, f"{recurrent.name}, borders": both}
    measure = "(1 − cosine)² in the interior, less that at the borders"
    yield Test([recurrent], measure, _within(inside, both), checks, sides)


class Claim(NamedTuple):
    text: str
    tests: Callable[[System, Systems], Iterator[Test]]  # of one recurrent system
    needs: str


_ONE = "the paper's recurrent model"
_BOTH = f"{_ONE} and a Transformer, trained in one direction"
CLAIMS = [
    Claim("The Transformer has higher embedding coverage", _embedding, _BOTH),
    Claim("The Transformer has higher WordNet coverage", _wordnet, _BOTH),
    Claim("The recurrent model has higher syntactic similarity", _syntax, _BOTH),
    Claim("The backward half is more lexical than the forward", _halves, _ONE),
    Claim("Recurrent coverage falls with position", _falls, _ONE),
    Claim("Recurrent neighbours concentrate at sentence borders", _borders, _ONE),
]
