"""The chapter on the metrics that the config names. Their scale is not known, so they stand as they are."""

from functools import partial
from typing import Any

import pandas as pd

from nmt_neighbors.report import drawing
from nmt_neighbors.report.cells import with_interval
from nmt_neighbors.report.drawing import Panel, Sheet
from nmt_neighbors.report.items import Item
from nmt_neighbors.report.study import Study
from nmt_neighbors.report.tables import frame_of


def _rows(study: Study) -> pd.DataFrame:
    overall = study.averaged.query("part == 'full' and space == 'raw' and group == 'all' and pos == 'ALL'")
    return overall[overall["metric"].isin(study.own_metrics)]


def _draw(study: Study, rows: pd.DataFrame, axes: Any) -> None:
    for system, points in rows.sort_values("layer").groupby("system"):
        layers, number = points["layer"].clip(lower=0), study.systems.index(system)
        drawing.line(axes, layers, points, system, number, scale=1)
        drawing.chance_lines(axes, layers, points, number, scale=1)
    axes.set(xlabel="layer", ylabel="mean")
    drawing.whole_ticks(axes)


def by_layer(study: Study) -> Sheet | None:
    sheet = Sheet([])
    for (text, metric), own in _rows(study).groupby(["text", "metric"], sort=False):
        titles = {f"{metric}, view {view}{study.in_text(text)}": rows for view, rows in own.groupby("view")}
        sheet.rows.append([Panel(title, partial(_draw, study, rows)) for title, rows in titles.items()])
    return sheet if sheet.rows else None


def table(study: Study) -> pd.DataFrame:
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for one in _rows(study).itertuples():
        cell = {"direction": one.direction, "system": one.system, "layer": one.layer if one.layer >= 0 else None}
        name, row = f"{one.metric}: {one.view}", rows.setdefault(tuple(cell.values()), cell)
        row |= with_interval(name, one.mean, one.ci_low, one.ci_high)
        row |= {f"{name} chance": one.chance, f"{name} matched": one.chance_matched}
    return frame_of(list(rows.values()))


def differences(study: Study) -> pd.DataFrame:
    rows = []
    for one in study.differences[study.differences["metric"].isin(study.own_metrics)].itertuples():
        row = {"pair": f"{one.system} less {one.other_system}, {one.direction} ({one.about})"}
        row |= {"metric": one.metric, "view": one.view} | with_interval(
            "difference", one.difference, one.ci_low, one.ci_high
        )
        rows.append(row | {"verdict": one.verdict})
    return frame_of(rows)


CHAPTER = [
    Item(
        "own_layers",
        "Your metrics by layer",
        by_layer,
        "Each is the mean over the queries of your function's mean over their neighbours, on its own scale. The thin "
        "lines are the same function on random neighbours.",
        is_open=True,
    ),
    Item(
        "own",
        "Your metrics as a table",
        table,
        "The chance levels are plain, and then matched.",
        decimals=3,
        whole=("summary.tsv",),
    ),
    Item(
        "own_differences",
        "Your metrics: one system less another",
        differences,
        "The differences are paired by sentence, and are those of each system's highest analysed layer.",
        heads=("pair",),
        decimals=3,
        whole=("differences.tsv",),
    ),
]
