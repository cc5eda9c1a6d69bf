"""What a notebook shows of stored results: a summary, and any metric by layer."""

import html
import io
from functools import partial
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from nmt_neighbors.compare.tables import highest
from nmt_neighbors.errors import InputError
from nmt_neighbors.report import cells, drawing

_SHOWN = {"same_token": "all", "embedding": "other", "wordnet_related": "other", "other_sentence_precision": "other"}


class _ShownFigure(Figure):
    """A notebook would show a plain one only after pyplot had been used."""

    def _repr_png_(self) -> bytes:
        self.savefig(picture := io.BytesIO(), format="png", dpi=130)
        return picture.getvalue()


def summary(folder: str, metrics: pd.DataFrame) -> str:
    overall = metrics.query("part == 'full' and space == 'raw' and pos == 'ALL' and group == 'all'")
    runs, rows = ["system", "direction", "seed"], []
    for run, own in overall.groupby(runs, sort=False, dropna=False):
        row = dict(zip(runs, map(cells.text, run), strict=True))
        row |= {"layers": cells.ranges(sorted(set(own["layer"].dropna()))), "queries": own["n"].max()}
        for one in highest(own).itertuples():
            if _SHOWN.get(one.metric) == one.view:
                shares = cells.percent(one.mean, one.ci_low, one.ci_high), cells.percent(one.chance)
                row[f"{one.metric} ({one.view})"] = ", chance ".join(shares)
        rows.append(row)
    table = pd.DataFrame(rows).to_html(index=False, na_rep="", border=0)
    return (
        f"<p><b>{html.escape(folder)}</b>, in each model's highest layer, with 95% intervals:</p>{table}"
        f"<p>Its metrics: {html.escape(', '.join(metrics['metric'].unique()))}.</p>"
        "<p>Go on with <code>.plot(metric)</code>, <code>.metrics</code>, <code>.neighbors()</code>, "
        "<code>.measure(function)</code> or <code>.compare(function)</code>.</p>"
    )


def _draw(rows: pd.DataFrame, lines: list[str], axes: Any) -> None:
    for label, points in rows.sort_values("layer").groupby("line"):
        drawing.line(axes, points["layer"], points, label, lines.index(label), scale=1)
        drawing.chance_lines(axes, points["layer"], points, lines.index(label), scale=1)
    axes.set(xlabel="layer", ylabel=rows["metric"].iloc[0])
    drawing.whole_ticks(axes)


def by_layer(rows: pd.DataFrame) -> Figure:
    """Draw one metric, with a panel for each direction and view. Rows that were not pooled get a line for each seed."""
    if rows["metric"].nunique() != 1:
        raise InputError(f"give the rows of one metric, not of {rows['metric'].nunique()}")
    has_seeds = "seed" in rows and rows["seed"].nunique() > 1
    line = rows["system"] + (", seed " + rows["seed"].astype("str")).fillna("") if has_seeds else rows["system"]
    rows = rows.assign(
        line=line, layer=rows["layer"].fillna(0), chance_matched=rows.get("chance_matched", float("nan"))
    )
    rows = rows if "view" in rows else rows.assign(view="across")
    sheet = drawing.Sheet([], row_height=min(2.4, 7.6 / rows["direction"].nunique()))
    for direction, own in rows.groupby("direction", sort=False):
        views = own.groupby("view", sort=False)
        sheet.rows.append(
            [
                drawing.Panel(f"{direction}, view {view}", partial(_draw, some, list(line.unique())))
                for view, some in views
            ]
        )
    with matplotlib.rc_context(drawing.STYLE):
        return next(drawing.pages(sheet, _ShownFigure))
