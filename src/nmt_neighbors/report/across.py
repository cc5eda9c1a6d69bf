"""The chapter across languages: each measure by layer, the best layers, and a picture of layers by languages."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.compare import across
from nmt_neighbors.compare.layers import LOWER_IS_BETTER
from nmt_neighbors.report import cells
from nmt_neighbors.report.drawing import Panel, Sheet, line, thin_line, whole_ticks
from nmt_neighbors.report.evidence import Evidence, Figures, Finding, joined
from nmt_neighbors.report.items import Item
from nmt_neighbors.report.study import Study
from nmt_neighbors.report.tables import frame_of

# Each measure's name, and what it is a share of
MEASURES = {
    "same_language": ("Own language", "% of neighbours"),
    "retrieval": ("Retrieval", "% of sentences"),
    "same_pair": ("Same pair", "% of queries"),
    "same_concept": ("Same concept", "% of neighbours"),
    "aligned": ("Aligned word", "% of queries"),
    "alignment_error": ("Alignment error", "%"),
}
SPACES = {"raw": "raw", "centered": "centred"}
_CLAIMS = {
    "same_language": (
        "The language matters least",
        "The share of neighbours, among both sides, that are of the query's own",
    ),
    "retrieval": ("A sentence finds its translation best", "The share of sentences that do"),
}
_MOST_DIRECTIONS = 3  # that are drawn one by one
_IN_A_ROW = 4


def _overall(study: Study) -> pd.DataFrame:
    """Return each run's rows over all queries. A bundle that does not say its layer stands at 0."""
    assert study.across
    return study.across.metrics.query("pos == 'ALL'").fillna({"layer": 0})


def _draw_layers(study: Study, rows: pd.DataFrame, top: float, axes: Any) -> None:
    for system in sorted(set(rows["system"]), key=study.systems.index):
        points = rows[rows["system"] == system].sort_values("layer")
        line(axes, points["layer"], points, system, study.systems.index(system))
        thin_line(axes, points["layer"], 100 * points["chance"], "chance", study.systems.index(system))
    axes.set(xlabel="layer", ylabel=MEASURES[rows["metric"].iloc[0]][1], ylim=(-0.02 * top, 1.04 * top))
    whole_ticks(axes)


def by_layer(study: Study, measures: list[str]) -> Sheet | None:
    """Draw the raw space beside the centred one, on one scale."""
    if not study.across:
        return None
    rows, sheet = _overall(study), Sheet([], row_height=2)
    count = rows["direction"].nunique()
    pooled = across.summary(rows if count <= _MOST_DIRECTIONS else across.over_directions(rows))
    for direction, own in pooled.groupby("direction", sort=False):
        panels = []
        for metric, (space, word) in itertools.product(measures, SPACES.items()):
            if len(both := own[own["metric"] == metric]):
                top = 100 * both[["mean", "ci_high", "chance"]].max(axis=None) or 1
                title = f"{MEASURES[metric][0]}, {word}" + f" ({direction})" * (count > 1)
                panels.append(Panel(title, partial(_draw_layers, study, both[both["space"] == space], top)))
        sheet.rows.extend(panels[first : first + _IN_A_ROW] for first in range(0, len(panels), _IN_A_ROW))
    return sheet if sheet.rows else None


def _draw_map(means: pd.DataFrame, limits: tuple[float, float], metric: str, axes: Any) -> None:
    colours = "viridis_r" if metric in LOWER_IS_BETTER else "viridis"
    image = axes.imshow(100 * means.to_numpy(float), colours, aspect="auto", vmin=limits[0], vmax=limits[1])
    step = 1 + len(means.columns) // 9
    axes.set_xticks(range(0, len(means.columns), step), map(str, means.columns[::step]))
    axes.set_yticks(range(len(means)), means.index)
    axes.set(xlabel="layer")
    axes.figure.colorbar(image, ax=axes, label=MEASURES[metric][1], aspect=10)


def by_language(study: Study) -> Sheet | None:
    if not study.across:
        return None
    pooled = across.summary(_overall(study))
    height = min(7.5, 0.95 + 0.14 * max(3, pooled["direction"].nunique()))
    sheet = Sheet([], row_height=height, has_single_panels=False)
    for metric in ("same_language", "retrieval"):
        rows = pooled[pooled["metric"] == metric]
        limits = 100 * rows[["mean", "chance"]].min(axis=None), 100 * rows["mean"].max()
        for system, own in rows.groupby("system", sort=False):
            sheet.rows.append([])
            for space, word in SPACES.items():
                means = own[own["space"] == space].pivot_table("mean", "direction", "layer", sort=False)
                title = f"{MEASURES[metric][0]}, {word}: {system}"
                sheet.rows[-1].append(Panel(title, partial(_draw_map, means.sort_index(axis=1), limits, metric)))
    return sheet


def best(study: Study, direction: str | None = None) -> pd.DataFrame:
    """Return each measure's pooled row in its best layer, with the layers that cannot be told from that."""
    rows, cell = _overall(study), ["direction", "system", "space", "metric"]
    rows = rows[rows["direction"] == direction] if direction else rows
    pooled = across.summary(rows).merge(across.best_layers(rows)[[*cell, "not_told_from"]], how="left")
    merit = pooled["mean"] * np.where(pooled["metric"].isin(LOWER_IS_BETTER), -1, 1)
    pooled = pooled.assign(merit=merit).sort_values("layer", kind="stable")
    return pooled.loc[np.sort(pooled.groupby(cell)["merit"].idxmax().to_numpy())]


def best_layers(study: Study) -> pd.DataFrame:
    if not study.across:
        return pd.DataFrame()
    rows = []
    for (direction, system), own in best(study).groupby(["direction", "system"], sort=False):
        for metric in (metric for metric in MEASURES if (own["metric"] == metric).any()):
            row = {"direction": direction, "system": system, "measure": MEASURES[metric][0]}
            for one in own[own["metric"] == metric].itertuples():
                word, alike = SPACES[one.space], cells.ranges(cells.text(one.not_told_from).split())
                row[f"{word}: layer"] = f"{one.layer} ({alike})" if alike else str(one.layer)
                row |= cells.with_interval(f"{word}: %", 100 * one.mean, 100 * one.ci_low, 100 * one.ci_high)
                row[f"{word}: % chance"] = 100 * one.chance
            rows.append(row)
    return frame_of(rows)


def findings(study: Study, direction: str, subject: str) -> Iterator[Finding]:
    """Yield in which layers the systems of one direction care least about the language, and retrieve best."""
    if not study.across or direction not in set(study.across.metrics["direction"]):
        return
    rows = best(study, direction)
    learned = rows[~rows["system"].map(study.is_control)]
    for metric, claim in _CLAIMS.items() if len(learned) else ():
        of_metric, layers, figures = rows[rows["metric"] == metric], [], []
        for system in learned["system"].unique():
            raw, centered = of_metric[of_metric["system"] == system].sort_values("space", ascending=False).itertuples()
            alike = cells.ranges(sorted([raw.layer, *map(int, cells.text(raw.not_told_from).split())]))
            layers.append(f"in {system}'s layer{'s' * (alike != str(raw.layer))} {alike}")
            beside = [cells.interval(100 * raw.ci_low, 100 * raw.ci_high), f"chance {cells.percent(raw.chance)}"]
            controls = of_metric[(of_metric["system"] == study.untrained(system)) & (of_metric["space"] == "raw")]
            beside += [f"untrained at best {cells.percent(mean)}" for mean in controls["mean"]]
            beside.append(f"centred {cells.percent(centered.mean)} in layer {centered.layer}")
            where = {"direction": direction, "system": system, "measure": MEASURES[metric][0]}
            text = f"{cells.percent(raw.mean)} for {system} in layer {raw.layer} ({', '.join(filter(None, beside))})"
            figures.append(Figures(text, Evidence("across_best", where)))
        yield Finding(subject, f"{claim[0]} {joined(layers)}.", claim[1], figures)


CHAPTER = [
    Item(
        "across_layers",
        "Where the language matters least",
        partial(by_layer, measures=list(MEASURES)[:2]),
        "“Own language” is the share of a query's neighbours, among both sides and without its own type, that are of "
        "its own side. At the chance level the model ignores the language, and below it a word's translation is nearer "
        "than other words of its language. “Retrieval” is the share of sentences whose nearest one on the "
        "other side is their translation. “Centred” states have had their language's mean subtracted. With over "
        f"{_MOST_DIRECTIONS} directions, the lines are their means.",
        is_open=True,
    ),
    Item(
        "across_words",
        "Words across languages, by layer",
        partial(by_layer, measures=list(MEASURES)[2:]),
        "The candidates are all the tokens of the other side. “Same pair” is the share of queries whose "
        "nearest one lies in their own sentence's translation, and “aligned word” the share for which it is a word "
        "that the gold links join to them. “Same concept” is the share of a content word's neighbours that share a "
        "synset with it; its chance level is matched by tag and frequency. The alignment error is that of the links "
        "between mutually nearest states within each pair, and lower is better.",
        is_open=True,
    ),
    Item(
        "across_best",
        "The best layer across languages",
        best_layers,
        "The layer with the lowest share of the own language or alignment error, and the highest of the others. In "
        "parentheses are the layers that cannot be told from it, by paired differences with Holm's correction. The "
        "value was picked as the best, so it is a little optimistic.",
        is_open=True,
        whole=("across.tsv", "across_best_layers.tsv", "across_differences.tsv"),
    ),
    Item(
        "across_languages",
        "Layers by languages",
        by_language,
        "A row for each direction. Lighter is less bound to the language, on one scale for all systems and both "
        "spaces.",
    ),
]
