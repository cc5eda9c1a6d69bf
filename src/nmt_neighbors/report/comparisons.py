"""The tables that compare: the paper's claims, two systems, and the layers of one system."""

from typing import Any, NamedTuple

import pandas as pd

from nmt_neighbors.compare import layers
from nmt_neighbors.compare.claims import CLAIMS
from nmt_neighbors.compare.verdicts import UNTRAINED
from nmt_neighbors.report import cells
from nmt_neighbors.report.cells import with_interval
from nmt_neighbors.report.controls import headline_columns
from nmt_neighbors.report.evidence import Evidence
from nmt_neighbors.report.study import RUN, Study, name_of
from nmt_neighbors.report.tables import frame_of

_ENDS = {"ci_low": "difference low", "ci_high": "difference high"}
# The items that show each claim's numbers, in the order of `CLAIMS`
_EVIDENCE = [
    ["table2"],
    ["table3", "breakdowns"],
    ["table4"],
    ["table5", "figure6"],
    ["figure3", "figure4"],
    ["figure5"],
]


def _names(study: Study) -> dict[str, str]:
    """Return the column names of the metrics that are compared."""
    main = {metric: name.removesuffix(" %") for metric, name in headline_columns(study).items()}
    return main | {metric: "s" + name_of(metric)[1:] for metric, _ in study.label_cells}


def checks(study: Study) -> pd.DataFrame:
    return study.verdicts.checks.rename(columns=_ENDS)


def _check_in_words(check: Any) -> str:
    if pd.isna(check.difference):
        return f"{check.check}: not measured"
    value, low, high = (cells.text(number, 2) for number in (check.difference, check.ci_low, check.ci_high))
    return f"{check.check}: {value} [{low}, {high}]"


def claims(study: Study) -> pd.DataFrame:
    in_words: dict[tuple[str, ...], list[str]] = {}
    for check in study.verdicts.checks.itertuples():
        key = check.claim, check.direction, check.systems, check.view
        in_words.setdefault(key, []).append(_check_in_words(check))
    table = study.verdicts.claims
    keys = table[["claim", "direction", "systems", "view"]].itertuples(index=False, name=None)
    table = table.assign(checks=["; ".join(in_words.get(key, [])) for key in keys])
    return table.rename(columns=_ENDS | {"p_holm": "p (Holm)", "in_these_models": "in these models"})


def _p(value: float) -> str:
    return "" if pd.isna(value) else "< 0.001" if value < 0.001 else f"{value:.3f}"


def claims_in_short(table: pd.DataFrame) -> pd.DataFrame:
    shown = table[["claim", "direction", "systems", "view", "difference", *_ENDS.values(), "p (Holm)", "verdict"]]
    shown = shown.assign(**{"p (Holm)": list(map(_p, table["p (Holm)"])), "in these models": table["in these models"]})
    return shown.join(table[UNTRAINED].dropna(axis=1, how="all"))


class Tested(NamedTuple):
    text: str
    measure: str
    evidence: list[str]
    tests: list[dict[str, Any]]


def _test(row: dict[str, Any], names_systems: bool) -> dict[str, Any]:
    reasons = [row["reason"], pd.notna(row["p (Holm)"]) and f"after Holm's correction, p is {_p(row['p (Holm)'])}"]
    reasons += [f"check on {check}" for check in row["checks"].split("; ") if check]
    if pd.notna(row["untrained"]):
        value, low, high = (row[name] for name in UNTRAINED)
        reasons.append(f"before training, the difference is {cells.text(value, 2)} {cells.interval(low, high, 2)}")
    return {
        "name": ", ".join([row["direction"], f"view {row['view']}", *[row["systems"]] * names_systems]),
        "sides": Evidence("sides", {name: row[name] for name in ("claim", "direction", "view")}),
        "verdict": row["verdict"],
        "difference": cells.text(row["difference"], 2),
        "interval": cells.interval(row["difference low"], row["difference high"], 2),
        "seen": cells.text(row["in these models"]),
        "why": " ".join(f"{reason[0].upper()}{reason[1:]}." for reason in reasons if reason),
    }


def by_claim(study: Study) -> list[Tested]:
    """Return the claims that these systems can be tested on."""
    table, tested = claims(study).dropna(subset="direction"), []
    for claim, evidence in zip(CLAIMS, _EVIDENCE, strict=True):
        if len(rows := table[table["claim"] == claim.text]):
            tests = [_test(row, rows["systems"].nunique() > 1) for row in rows.to_dict("records")]
            tested.append(Tested(claim.text, rows["measure"].iloc[0], evidence, tests))
    return tested


def sides(study: Study) -> pd.DataFrame:
    table = study.verdicts.sides.rename(columns={"difference": "value", "ci_low": "value low", "ci_high": "value high"})
    is_a_share = ~table["measure"].str.contains("above chance|fall of")  # which, unlike those, cannot lie below 0
    table.loc[is_a_share, "value low"] = table["value low"].clip(lower=0)
    return table


def differences_by_pair(table: pd.DataFrame) -> pd.DataFrame:
    pair = table["system"] + " less " + table["less"] + ", " + table["direction"] + " (" + table["about"] + ")"
    return table.drop(columns=[*RUN, "less", "about"]).assign(pair=pair)


def differences(study: Study) -> pd.DataFrame:
    names = _names(study)
    paired = study.differences[study.differences["metric"].isin(list(names))]
    rows = []
    for (direction, system, other, view), some in paired.groupby([*RUN, "other_system", "view"], sort=False):
        row = {"direction": direction, "system": system, "less": other, "view": view}
        for metric, *values in some[["metric", "difference", "ci_low", "ci_high"]].itertuples(index=False):
            row |= with_interval(names[metric], *(100 * value for value in values))
        rows.append(row | {"about": some["about"].min()})
    return frame_of(rows)


def best_layers(study: Study) -> pd.DataFrame:
    chosen = study.headlines(study.metrics.query("space == 'raw' and part == 'full'"))
    names, rows = _names(study), dict[tuple[str, ...], dict[str, Any]]()
    for best in layers.best(chosen[chosen["metric"].isin(list(names))]).itertuples():
        cell = {"direction": best.direction, "system": best.system, "view": best.view}
        row = rows.setdefault(tuple(cell.values()), cell | dict.fromkeys(names.values()))
        alike = f" ({', '.join(best.not_told_from.split())})" if best.not_told_from else ""
        row[names[best.metric]] = f"{best.best_layer}{alike}"
    return frame_of(list(rows.values()))
