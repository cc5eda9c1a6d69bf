"""The rule by which a claim is supported, contradicted or not resolved. docs/statistics.md gives it."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from nmt_neighbors.compare.claims import CLAIMS, Claim, System, Systems, Terms, Test
from nmt_neighbors.compare.estimate import SEEDS_FOR_A_VERDICT, Interval, holm, interval
from nmt_neighbors.compare.tables import highest
from nmt_neighbors.search.settings import VIEWS

_LEVEL = 0.05
_VERDICTS = {1: "supported", 0: "not resolved", -1: "contradicted"}
_SEEN = {1: "as the paper says", 0: "unclear", -1: "against the paper"}
_ROW = ["claim", "direction", "systems", "view"]
_NUMBERS = ["difference", "ci_low", "ci_high"]
UNTRAINED = ["untrained", "untrained low", "untrained high"]


class Names(NamedTuple):
    """The names of the systems that the claims are about."""

    recurrent: list[str]
    transformers: list[str]
    untrained: list[str]
    control_of: dict[str, str] | None = None  # by system: its untrained control, where it has one


class Verdicts(NamedTuple):
    """The tables of the claims. Differences are times 100."""

    claims: pd.DataFrame
    checks: pd.DataFrame  # a row for each check of each row of `claims`
    sides: pd.DataFrame  # and for each of the numbers that its difference is between


class _Case(NamedTuple):
    claim: Claim
    direction: str
    view: str
    test: Test
    before_training: Test  # the same test on the systems' untrained controls. It is shown, and decides nothing

    @property
    def names(self) -> dict[str, str]:
        systems = ", ".join(system.name for system in self.test.systems)
        return dict(zip(_ROW, (self.claim.text, self.direction, systems, self.view), strict=True))

    @property
    def short_of_seeds(self) -> list[System]:
        return [system for system in (*self.test.systems, *self.test.controls) if system.seeds < SEEDS_FOR_A_VERDICT]


class _Reading(NamedTuple):
    """A test's numbers, either over seeds or for these very models."""

    difference: Interval | None
    checks: dict[str, Interval | None]
    void: str
    p_holm: float = 1

    @classmethod
    def of(cls, test: Test, over_seeds: bool) -> "_Reading":
        def measured(terms: Terms) -> Interval | None:
            return interval(*(term if over_seeds else term.of_these_models() for term in terms)) if terms else None

        differ = pd.concat(system.rows["tokenization"] for system in (*test.systems, *test.controls)).nunique() > 1
        void = "the systems have different tokens: use the word as the unit" if differ else test.void
        return cls(measured(test.difference), {name: measured(terms) for name, terms in test.checks.items()}, void)

    def judged(self) -> tuple[int, str]:
        """The sign that holds, or 0; and why."""
        if self.difference is None:
            return 0, "not measured: a lexicon, tags or trees are missing, or there are too few sentences"
        if self.void or not self.difference.sign:
            return 0, self.void or "the interval holds 0"
        if self.p_holm >= _LEVEL:
            return 0, "the difference does not survive Holm's correction"
        for name, check in self.checks.items():
            if check is None:
                return 0, f"it cannot be checked on {name}"
            if check.sign != self.difference.sign:
                return 0, f"the check on {name} does not agree"
        return self.difference.sign, "every check agrees" if self.checks else ""


def _corrected(cases: list[_Case], readings: list[_Reading]) -> list[_Reading]:
    """Apply Holm's correction within each direction. Checks can only veto, so they are not counted."""
    p_values: dict[str, dict[int, float]] = {}
    for row, (case, reading) in enumerate(zip(cases, readings, strict=True)):
        if reading.difference:
            p_values.setdefault(case.direction, {})[row] = reading.difference.p
    corrected = list(readings)
    for of_direction in p_values.values():
        for row, p in zip(of_direction, holm(list(of_direction.values())), strict=True):
            corrected[row] = readings[row]._replace(p_holm=p)
    return corrected


def _cases(metrics: pd.DataFrame, names: Names) -> Iterator[_Case]:
    top = highest(metrics)
    top = top[(top["space"] == "raw") & (top["pos"] == "ALL")].sort_values("seed", kind="stable")
    rows_of = dict(list(top.groupby(["direction", "view", "system"])))

    no_rows, control_of = top.iloc[:0], names.control_of or {}

    def systems_of(direction: str, view: str) -> Systems:
        def present(part: list[str]) -> list[System]:
            return [System(name, rows_of[direction, view, name]) for name in part if (direction, view, name) in rows_of]

        return Systems(view, present(names.recurrent), present(names.transformers), present(names.untrained))

    def untrained(system: System, direction: str, view: str) -> System:
        return System(system.name, rows_of.get((direction, view, control_of.get(system.name)), no_rows))

    by_view = [
        (direction, systems_of(direction, view)) for direction in metrics["direction"].unique() for view in VIEWS
    ]
    for claim, (direction, systems) in itertools.product(CLAIMS, by_view):
        view = systems.view
        controls = systems._replace(transformers=[untrained(each, direction, view) for each in systems.transformers])
        for recurrent in systems.recurrent:
            tests = claim.tests(recurrent, systems), claim.tests(untrained(recurrent, direction, view), controls)
            yield from (_Case(claim, direction, view, *pair) for pair in zip(*tests, strict=True))


def _numbers(measured: Interval | None, names: list[str] = _NUMBERS) -> dict[str, float]:
    return {name: 100 * number for name, number in zip(names, measured.numbers, strict=True)} if measured else {}


def _difference_before_training(test: Test) -> Interval | None:
    over_seeds = min(system.seeds for system in test.systems) >= SEEDS_FOR_A_VERDICT
    return _Reading.of(test._replace(checks={}), over_seeds).difference


def _row(case: _Case, shown: _Reading, of_these_models: _Reading) -> dict[str, Any]:
    sign, reason = shown.judged()
    if short := case.short_of_seeds:
        counts = ", ".join(f"{system.name} has {system.seeds}" for system in short)
        here = f". In these models: {reason}" if reason else ""
        sign, reason = 0, f"a verdict needs {SEEDS_FOR_A_VERDICT} seeds, and {counts}{here}"
    seen, _ = of_these_models.judged()
    return {
        **case.names,
        **_numbers(shown.difference),
        "measure": case.test.measure,
        "verdict": _VERDICTS[sign],
        "reason": reason,
        "seeds": min(system.seeds for system in (*case.test.systems, *case.test.controls)),
        "p_holm": shown.p_holm if shown.difference else None,
        "in_these_models": _SEEN[seen] if shown.difference else None,
        **_numbers(_difference_before_training(case.before_training), UNTRAINED),
    }


def judge(metrics: pd.DataFrame, names: Names) -> Verdicts:
    cases = list(_cases(metrics, names))
    shown = _corrected(cases, [_Reading.of(case.test, over_seeds=not case.short_of_seeds) for case in cases])
    of_these_models = _corrected(cases, [_Reading.of(case.test, over_seeds=False) for case in cases])
    measured = list(map(_row, cases, shown, of_these_models))

    rows = []
    for claim in CLAIMS:
        absent = {"claim": claim.text, "verdict": _VERDICTS[0], "reason": f"it needs {claim.needs}"}
        rows += [row for row in measured if row["claim"] == claim.text] or [absent]
    checks = [
        case.names | {"check": name} | _numbers(check)
        for case, reading in zip(cases, shown, strict=True)
        for name, check in reading.checks.items()
    ]
    sides = [
        case.names | {"measure": case.test.measure, "of": name} | _numbers(interval(own))
        for case in cases
        for name, side in case.test.sides.items()
        if side and (own := side.of_these_models() if case.short_of_seeds else side)
    ]
    floats = dict.fromkeys(_NUMBERS, "float64")
    columns = [*_ROW, "measure", *_NUMBERS, "verdict", "reason", "seeds", "p_holm", "in_these_models", *UNTRAINED]
    types = floats | dict.fromkeys([*UNTRAINED, "p_holm"], "float64") | {"seeds": "Int64"}
    return Verdicts(
        pd.DataFrame(rows, columns=columns).astype(types),
        pd.DataFrame(checks, columns=[*_ROW, "check", *_NUMBERS]).astype(floats),
        pd.DataFrame(sides, columns=["claim", "measure", "direction", "view", "of", *_NUMBERS]).drop_duplicates(),
    )
