"""The chapter on what changed between each two models of one text."""

import re
from functools import partial
from typing import Any
from urllib.parse import urlencode

import pandas as pd

from nmt_neighbors.identity import Run
from nmt_neighbors.metrics.changes import most_changed
from nmt_neighbors.report import cells, drawing
from nmt_neighbors.report.drawing import Panel, Sheet
from nmt_neighbors.report.items import Item
from nmt_neighbors.report.study import Study
from nmt_neighbors.report.tables import frame_of
from nmt_neighbors.search.settings import VIEWS

FILES = "changes.*"
_PAIR = ["direction", "system", "other_system"]
_RUNS = [*_PAIR, "seed", "other_seed"]
_SEEDS = "two seeds of "
_CAPTION = (
    "The overlap is the share of a query's neighbours that both models give it, and CKA the linear centred kernel "
    "alignment of their states. Both are 100% for equal models, and near 0 by chance. Models of different depths are "
    "compared only at their highest layers. A word is listed if its overlap is lower than that of words of its "
    "frequency, by more than words usually differ, after Benjamini and Hochberg's correction over all layers and "
    "views. Each stands once, where it falls furthest short, and links to the explorer."
)


def _first_pair(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the first two seeds that are compared."""
    return rows[rows.groupby(_RUNS, sort=False, dropna=False).ngroup() == 0]


def _of(table: pd.DataFrame | None, direction: str, system: str, other: str) -> pd.DataFrame:
    assert table is not None
    rows = table[(table["direction"] == direction) & (table["system"] == system) & (table["other_system"] == other)]
    return _first_pair(rows[rows["seed"].ne(rows["other_seed"]).fillna(False)] if system == other else rows)


def _draw(lines: dict[str, pd.DataFrame], label: str, axes: Any) -> None:
    for number, (name, rows) in enumerate(lines.items()):
        drawing.line(axes, rows["layer"].fillna(0), rows, name, number)
    axes.set(xlabel="layer", ylabel=label, ylim=(min(0, axes.dataLim.y0), 103))
    drawing.whole_ticks(axes)


def _by_layer(study: Study, direction: str, system: str, other: str) -> Sheet:
    raw = study.overlap.query("space == 'raw'")
    pairs = {f"{system} and {other}": (system, other)} | {_SEEDS + own: (own, own) for own in (system, other)}
    lines = {name: rows for name, pair in pairs.items() if len(rows := _of(raw, direction, *pair))}
    panels = []
    for view in VIEWS:
        own = {name: rows[rows["view"] == view].assign(mean=rows["overlap"]) for name, rows in lines.items()}
        panels.append(Panel(f"Overlap, view {view}", partial(_draw, own, "% of neighbours")))
    cka = {
        name: rows.assign(mean=rows["cka"], ci_low=rows["cka_low"], ci_high=rows["cka_high"])
        for name, rows in own.items()
    }
    return Sheet([[*panels, Panel("CKA", partial(_draw, cka, "%"))]], has_single_panels=False)


def _link(study: Study, row: Any) -> str:
    language, address = study.first_seeds[row.direction, row.system]["language"], {}
    for side, system, seed, layer in (
        ("left", row.system, row.seed, row.layer),
        ("right", row.other_system, row.other_seed, row.other_layer),
    ):
        address[side] = Run(system, row.direction, None if pd.isna(seed) else seed, language).path
        address |= {} if pd.isna(layer) else {f"{side}Layer": layer}
    return "explorer.html#" + urlencode({"text": language, "word": row.word, "view": row.view} | address)


def _words(study: Study, direction: str, system: str, other: str) -> pd.DataFrame:
    seeds = {own: _of(study.changes, direction, own, own) for own in (system, other)}
    rows = []
    for one in most_changed(_of(study.changes, direction, system, other)).itertuples():
        row = {
            "word": one.word,
            "word link": _link(study, one),
            "layer": one.layer,
            "view": one.view,
            "occurrences": one.n,
        }
        row |= cells.with_interval("overlap %: its own", 100 * one.overlap, 100 * one.ci_low, 100 * one.ci_high)
        row["overlap %: words as frequent"] = 100 * one.expected
        for (name, table), layer in zip(seeds.items(), (one.layer, one.other_layer), strict=True):
            same = table[(table["word"] == one.word) & (table["view"] == one.view)]
            same = same if pd.isna(layer) else same[same["layer"] == layer]
            row[f"overlap %: {_SEEDS}{name}"] = 100 * same["overlap"].mean()
        rows.append(row)
    return frame_of(rows)


def _count(rows: pd.DataFrame) -> str:
    return f"{rows['word'][rows['is_listed']].nunique():,} of {rows['word'].nunique():,} words"


def _remarks(study: Study, direction: str, system: str, other: str) -> str:
    rows = _of(study.changes, direction, system, other)
    said = [f"{_count(rows)} changed more than others of their frequency."]
    top = rows.drop_duplicates("view", keep="last").dropna(subset="repeats")
    if len(top):
        correlations = " and ".join(
            f"{cells.text(one.repeats, 2)} in the view `{one.view}`" for one in top.itertuples()
        )
        said.append(
            "In the highest layer, the words' ranking repeats between two halves of the text with a rank correlation "
            f"of {correlations}."
        )
    for own in (system, other):
        if len(seeds := _of(study.changes, direction, own, own)):
            said.append(f"Between {_SEEDS}{own}, the same rule lists {_count(seeds)}.")
    return " ".join(said)


def chapter(study: Study) -> list[Item]:
    """Return an item for each two systems, which shows their first seeds."""
    if study.changes is None:
        return []
    pairs = study.changes[_PAIR].drop_duplicates().query("system != other_system")
    items = []
    for number, pair in enumerate(pairs.itertuples(index=False, name=None), 1):
        direction, system, other = pair
        file = re.sub(r"[^a-z0-9]+", "-", f"{number} {system} {other}".lower())[:70].strip("-")
        items.append(
            Item(
                FILES.replace("*", file),
                f"{system} and {other}{study.in_text(study.text_of[direction, system])}",
                lambda study, pair=pair: (_by_layer(study, *pair), _words(study, *pair)),  # type: ignore[misc]
                f"{_remarks(study, *pair)} {_CAPTION}",
                is_open=number == 1,
                heads=(),
                whole=("overlap.tsv", "changes.tsv"),
            )
        )
    return items
