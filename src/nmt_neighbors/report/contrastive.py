"""Contrastive accuracy, alone and beside the neighbour metrics."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from scipy.special import stdtrit

from nmt_neighbors.report.cells import with_interval
from nmt_neighbors.report.controls import headline_columns
from nmt_neighbors.report.drawing import Panel, Sheet, line, thin_line
from nmt_neighbors.report.study import RUN, SYNTAX, Study
from nmt_neighbors.report.tables import frame_of, measured, runs_of

_ENOUGH_PAIRS = 20


def pooled(study: Study, *groups: str) -> pd.DataFrame:
    """Return the means over seeds. The interval on the suite is widened by that over the seeds."""
    if study.background.accuracy is None:
        return pd.DataFrame()
    chosen, rows = study.background.accuracy[study.background.accuracy["group"].isin(groups)], []
    for key, seeds in chosen.groupby(["suite", *RUN, "group", "value"], sort=False):
        mean, count = seeds["accuracy"].mean(), len(seeds)
        noise = stdtrit(count - 1, 0.975) * seeds["accuracy"].sem() if count > 1 else 0
        below, above = (np.hypot(seeds[end].mean() - mean, noise) for end in ("ci_low", "ci_high"))
        suite = key[0] + (" (automatically generated)" if study.background.suites[key[0]]["generated"] else "")
        counts_pairs = study.background.suites[key[0]]["unit"] == "pair"
        counts = seeds["correct"].mean(), seeds["total"].iloc[0]
        rows.append((suite, *key[1:], *counts, mean, max(0, mean - below), min(1, mean + above), counts_pairs))
    return pd.DataFrame(
        rows, columns=["suite", *RUN, "group", "value", "correct", "total", "mean", "ci_low", "ci_high", "counts_pairs"]
    )


def _table(rows: pd.DataFrame) -> pd.DataFrame:
    names = {"all": "all", "per_entry": "all, by entry", "type": "{}", "in_training": "in training data: {}"}
    table = pd.DataFrame(
        {
            "suite": row.suite,
            "category": names.get(row.group, row.group + " {}").format(row.value),
            "direction": row.direction,
            "system": row.system,
            "correct": row.correct,
            "total": row.total,
            **with_interval("accuracy %", 100 * row.mean, 100 * row.ci_low, 100 * row.ci_high),
        }
        for row in rows.itertuples()
    )
    if not len(table):
        return table
    table = table.iloc[np.argsort(table.groupby(["suite", "category"], sort=False).ngroup().to_numpy(), kind="stable")]
    return table.astype({"correct": int}) if (table["correct"] % 1 == 0).all() else table


def categories(study: Study) -> pd.DataFrame:
    rows = pooled(study, "all", "per_entry", "type", "origin", "in_training")
    if not len(rows):
        return rows
    sole = rows.groupby(["suite", "group"])["value"].transform("nunique") == 1  # such a row would repeat "all"
    return _table(rows[~sole | rows["group"].isin(["all", "per_entry"])])


def by_frequency(study: Study) -> pd.DataFrame:
    return _table(pooled(study, "frequency"))


def _draw_distances(study: Study, rows: pd.DataFrame, axes: Any) -> None:
    for system, points in rows.sort_values("distance", kind="stable").groupby("system", sort=False):
        line(axes, points["distance"], points, system, study.systems.index(system))
    thin_line(axes, [rows["distance"].min(), rows["distance"].max()], [50, 50], "chance", number=7)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.xaxis.set_major_formatter(lambda distance, _: ">15" if distance == 16 else f"{distance:g}")
    axes.set(xlabel="words between subject and verb", ylabel="accuracy (%)")


def by_distance(study: Study) -> Sheet | None:
    rows = pooled(study, "agreement_distance")
    if not len(rows):
        return None
    rows["distance"] = rows["value"].replace(">15", "16").astype(int)
    if (rows["total"] >= _ENOUGH_PAIRS).any():
        rows = rows[rows["total"] >= _ENOUGH_PAIRS]
    suites = rows.groupby("suite", sort=False)
    return Sheet([[Panel(suite, partial(_draw_distances, study, own))] for suite, own in suites], row_height=2.3)


def beside_neighbors(study: Study) -> pd.DataFrame:
    accuracies, rows = pooled(study, "phenomenon"), []
    if not len(accuracies):
        return accuracies
    for direction, system, ours in runs_of(study.headlines(study.select(part="full", view="other"))):
        row: dict[str, Any] = {"direction": direction, "system": system}
        row["BLEU"] = study.bleu_of(direction, system)
        for accuracy in accuracies.itertuples():
            phenomenon = accuracy.value.replace("_", " ")
            name = accuracy.suite if accuracy.suite.startswith(phenomenon) else f"{phenomenon}: {accuracy.suite}"
            own = (accuracy.direction, accuracy.system) == (direction, system)
            if own or f"{name} %" not in row:
                ends = (100 * end if own else None for end in (accuracy.mean, accuracy.ci_low, accuracy.ci_high))
                row |= with_interval(f"{name} %", *ends)
        for metric in ("wordnet", "wordnet_related", SYNTAX):
            row |= measured(ours, headline_columns(study)[metric], metric=metric)
        rows.append(row)
    return frame_of(rows)
