"""Figures 3 to 6, by position, and the training curves."""

import itertools
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from nmt_neighbors.report.drawing import Panel, Sheet, chance_lines, line, style, thin_line
from nmt_neighbors.report.study import RUN, Study, name_of
from nmt_neighbors.search.settings import VIEWS

ENOUGH_QUERIES = 30
_COVERAGES = ["embedding", "wordnet"]
Lines = dict[str, tuple[int, pd.DataFrame]]  # by label: the number of its style, and its rows


def _scale_for_closeness(axes: Any) -> None:
    """Neighbours can be a thousand times closer than chance. No line may be cut off, though a band may reach 0."""
    values = np.concatenate([line.get_ydata() for line in axes.lines]).astype(float)
    lowest, highest = np.nanmin(values), np.nanmax(values)
    if lowest <= 0 or highest < 20 * lowest:
        axes.set_ylim(bottom=0)
        return
    axes.set(yscale="log", ylim=(lowest / 2, highest * 2))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.yaxis.set_minor_locator(NullLocator())


def _draw(study: Study, lines: Lines, group: str, axes: Any) -> None:
    """The plain mean with its chance levels, and in a run like the paper's its own curve too."""
    for label, (number, rows) in lines.items():
        is_coverage = rows["metric"].iloc[0] in _COVERAGES
        plain, scale = rows[rows["group"] == group].sort_values("value"), 100 if is_coverage else 1
        if (plain["n"] >= ENOUGH_QUERIES).sum() > 2:  # positions with few queries are noise, unless all are so
            plain = plain[plain["n"] >= ENOUGH_QUERIES]
        line(axes, plain["value"], plain, label, number, scale)
        chance_lines(axes, plain["value"], plain, number, scale)
        if group == "position" and study.is_like_the_paper:
            theirs = rows[(rows["group"] == "position_per_sentence") & rows["value"].isin(plain["value"])]
            theirs = theirs.sort_values("value")
            thin_line(axes, theirs["value"], theirs["mean"] * scale, "paper's formula", number)
    axes.set_xlabel(f"{study.unit}s from the {'start' if group == 'position' else 'end'}")
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    if group == "position_from_end":
        axes.invert_xaxis()
    if is_coverage:
        axes.set(ylabel="% of neighbours", ylim=(0, None))
    else:
        axes.set(ylabel="mean (1 − cosine)²")
        _scale_for_closeness(axes)


def _of_systems(study: Study, rows: pd.DataFrame) -> Lines:
    return {name: (study.systems.index(name), some) for name, some in rows.groupby("system", sort=False)}


def _coverage_panels(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    cells = itertools.product(_COVERAGES, VIEWS)
    some = {
        f"{name_of(metric)}, view {view}": rows[(rows["metric"] == metric) & (rows["view"] == view)]
        for metric, view in cells
    }
    return [(title, own) for title, own in some.items() if len(own)]


def coverage(study: Study, recurrent: bool) -> Sheet | None:
    rows = study.select(part="full", metric=_COVERAGES)
    rows = rows[rows["system"].isin(study.with_halves) == recurrent]
    sheet = Sheet([])
    for text, own in rows.groupby("text", sort=False):
        sheet.rows.append(
            [
                Panel(title + study.in_text(text), partial(_draw, study, _of_systems(study, some), "position"))
                for title, some in _coverage_panels(own)
            ]
        )
    return sheet if sheet.rows else None


def concentration(study: Study) -> Sheet:
    sheet = Sheet([])
    for text, own in study.select(part="full", metric="concentration").groupby("text", sort=False):
        for view, some in own.groupby("view"):
            title, lines = f"Concentration, view {view}{study.in_text(text)}", _of_systems(study, some)
            sheet.rows.append(
                [Panel(title, partial(_draw, study, lines, group)) for group in ("position", "position_from_end")]
            )
    return sheet


def halves(study: Study) -> Sheet | None:
    sheet = Sheet([], row_height=2)
    for (direction, system), own in study.select(part=["forward", "backward"], metric=_COVERAGES).groupby(
        RUN, sort=False
    ):
        sheet.rows.append([])
        for title, some in _coverage_panels(own):
            lines = {part: (int(part == "backward"), rows) for part, rows in some.groupby("part", sort=False)}
            sheet.rows[-1].append(Panel(f"{title}: {system}, {direction}", partial(_draw, study, lines, "position")))
    return sheet if sheet.rows else None


def _draw_losses(summaries: list[dict[str, Any]], axes: Any) -> None:
    for summary in summaries:
        history = pd.DataFrame(summary["history"])
        for number, (column, name) in enumerate({"train_loss": "training", "valid_loss": "validation"}.items()):
            colour, marker = style(number)
            losses = history[column].astype(float)
            axes.plot(history["update"], losses, color=colour, marker=marker, markersize=2, linewidth=0.8, label=name)
        axes.axvline(summary["best_update"], color="grey", linestyle=":", label="analysed checkpoint")
    axes.set(xlabel="update", ylabel="loss (nats a piece)")
    axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))


def training(study: Study) -> Sheet | None:
    """A panel for each system and direction, with all its seeds."""
    seeds: dict[str, list[dict[str, Any]]] = {}
    for run, summary in study.background.trainings.items():
        if not study.is_control(run.system):
            seeds.setdefault(f"{run.system}, {run.direction}", []).append(summary)
    panels = [Panel(title, partial(_draw_losses, summaries)) for title, summaries in seeds.items()]
    return Sheet([panels[first : first + 3] for first in range(0, len(panels), 3)]) if panels else None
