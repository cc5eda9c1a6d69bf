"""Figures by layer, by frequency band and over training."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.ticker import MaxNLocator, NullLocator

from nmt_neighbors.report.drawing import Panel, Sheet, chance_lines, line, whole_ticks
from nmt_neighbors.report.study import SYNTAX, Study, name_of

_MAIN = [("same_token", "all"), *((metric, "other") for metric in ("wordnet", "wordnet_related", SYNTAX, "embedding"))]
_IN_A_ROW = 3

Ticks = Callable[[Any, list[int]], None]


def _whole_numbers(axes: Any, values: list[int]) -> None:
    whole_ticks(axes)


def _draw(study: Study, rows: pd.DataFrame, x: str, label: str, ticks: Ticks, axes: Any) -> None:
    for number, system in enumerate(study.systems):
        if len(points := rows[rows["system"] == system].sort_values(x)):
            line(axes, points[x], points, system, number)
            chance_lines(axes, points[x], points, number)
    is_parseval = rows["metric"].iloc[0] == SYNTAX
    axes.set(xlabel=label, ylabel="% of brackets" if is_parseval else "% of neighbours")
    ticks(axes, sorted(set(rows[x])))
    axes.set_ylim(0, 1.06 * axes.dataLim.y1 or 1)


def _sheet(
    study: Study, rows: pd.DataFrame, x: str, label: str, ticks: Ticks = _whole_numbers, shown: Any = _MAIN
) -> Sheet | None:
    """A row of panels for each text, and a line for each system. `shown` has each panel's metric and view."""
    rows = rows[(rows["part"] == "full") & (rows["space"] == "raw") & (rows["pos"] == "ALL")]
    sheet = Sheet([])
    for text, own in rows.groupby("text", sort=False):
        panels = []
        for metric, view in shown:
            if len(some := own[(own["metric"] == metric) & (own["view"] == view)]):
                name = study.headline_name(metric) if some["group"].iloc[0] == "all" else name_of(metric)
                where = f", view {view}{study.in_text(text)}"
                file = name_of(metric).removesuffix(" in other sentences") + where
                panels.append(Panel(name + where, partial(_draw, study, some, x, label, ticks), file))
        sheet.rows.extend(panels[first : first + _IN_A_ROW] for first in range(0, len(panels), _IN_A_ROW))
    return sheet if sheet.rows else None


def _by_layer(study: Study, shown: list[tuple[str, str]]) -> Sheet | None:
    """Draw the metrics by layer. If no system has two layers, the systems stand side by side."""
    overall = study.headlines(study.averaged)
    if study.has_layers:
        return _sheet(study, overall.assign(layer=overall["layer"].clip(lower=0)), "layer", "layer", shown=shown)

    def no_ticks(axes: Any, places: list[int]) -> None:
        axes.set(xticks=[], xlim=(places[0] - 0.7, places[-1] + 0.7))

    return _sheet(study, overall.assign(place=overall["system"].map(study.systems.index)), "place", "", no_ticks, shown)


def by_layer(study: Study) -> Sheet | None:
    return _by_layer(study, _MAIN)


def labels_by_layer(study: Study) -> Sheet | None:
    return _by_layer(study, study.label_cells)


def by_frequency(study: Study) -> Sheet | None:
    def ticks(axes: Any, bands: list[int]) -> None:
        axes.set_xscale("log")
        axes.set_xticks(bands[:: 1 + len(bands) // 4], list(map(str, bands[:: 1 + len(bands) // 4])))
        axes.xaxis.set_minor_locator(NullLocator())

    rows = study.select(group="frequency")
    return _sheet(study, rows, "value", "count of the type", ticks) if rows["value"].nunique() > 1 else None


def over_training(study: Study) -> Sheet | None:
    """A system and its controls are one line. The system stands at its best update, averaged over seeds."""
    trainings = study.background.trainings
    best = [(run.system, run.direction, summary["best_update"]) for run, summary in trainings.items()]
    updates = pd.DataFrame(best, columns=["system", "direction", "update"])
    bases = {system: study.base(system) for system in study.systems}
    controlled = {base for system, base in bases.items() if base != system}
    updates = updates.groupby(["system", "direction"], as_index=False)["update"].mean()
    rows = study.headlines(study.select()).merge(updates.astype({"system": "str", "direction": "str"}))
    rows["system"] = rows["system"].map(bases)
    rows = rows[rows["system"].isin(controlled)]

    def ends(axes: Any, updates: list[int]) -> None:
        axes.xaxis.set_major_locator(MaxNLocator(2, integer=True))

    return _sheet(study, rows, "update", "update", ends) if rows["update"].nunique() > 1 else None
