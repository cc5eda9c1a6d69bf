"""Copy the rows that findings.md quotes from two runs of the preset `layers`, and draw its figure.

python docs/findings/collect.py results/layers results/ntrex
"""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd

from nmt_neighbors.report import drawing

HERE = Path(__file__).parent
PANELS = {
    "syntax": ("Syntax", "PARSEVAL precision, %"),
    "meaning": ("Word meaning", "related lemmas, %"),
    "language": ("Language", "own language, %"),
}
SYNTAX = "metric == 'other_sentence_precision' and view == 'other' and pos == 'ALL'"
MEANING = "metric == 'wordnet_related' and view == 'other'"
LANGUAGE = "metric == 'same_language' and pos == 'ALL'"
# By our table: for each question, the run's table and its rows
ROWS = {
    "layers": {
        "syntax": ("metrics", f"{SYNTAX} and group == 'all'"),
        "meaning": ("metrics", f"{MEANING} and group == 'content_word' and value == 1"),
        "language": ("across", LANGUAGE),
    },
    "best-layers": {
        "syntax": ("best_layers", SYNTAX),
        "meaning": ("best_layers", f"{MEANING} and pos == 'CONTENT'"),
        "language": ("across_best_layers", LANGUAGE),
    },
}
COLUMNS = (
    "text question system space layer best_layer not_told_from n mean ci_low ci_high chance chance_matched signature"
)


def collected(runs: dict[str, Path], rows: dict[str, tuple[str, str]]) -> pd.DataFrame:
    parts = []
    for text, folder in runs.items():
        for question, (name, condition) in rows.items():
            table = pd.read_csv(folder / f"{name}.tsv", sep="\t", dtype={"not_told_from": str})
            parts.append(table.query(condition).assign(text=text, question=question))
    return pd.concat(parts).filter(COLUMNS.split())


def draw(rows: pd.DataFrame, label: str, axes: Any) -> None:
    for number, (system, own) in enumerate(rows.groupby("system", sort=False)):
        drawing.line(axes, 100 * own["layer"] / own["layer"].max(), own, system, number)
    chance = rows["chance_matched"].fillna(rows["chance"]).mean()
    axes.axhline(100 * chance, color="black", linestyle=":", linewidth=0.8, label="chance")
    axes.set(xlabel="depth, % of the layers", ylabel=label)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("europarl", type=Path)
    parser.add_argument("ntrex", type=Path)
    runs = vars(parser.parse_args())
    tables = {name: collected(runs, rows) for name, rows in ROWS.items()}
    for name, table in tables.items():
        table.to_csv(HERE / f"{name}.tsv", sep="\t", index=False)

    shown = tables["layers"].query("text == 'europarl' and space == 'raw'")
    panels = [
        drawing.Panel(title, partial(draw, shown[shown["question"] == question], label))
        for question, (title, label) in PANELS.items()
    ]
    with matplotlib.rc_context(drawing.STYLE):
        next(drawing.pages(drawing.Sheet([panels], row_height=2))).savefig(HERE.parent / "layers.png", dpi=200)


if __name__ == "__main__":
    main()
