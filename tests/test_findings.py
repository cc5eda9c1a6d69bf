"""What docs/findings.md says of the five pretrained models, against the tables that are kept beside it."""

import itertools

import pandas as pd
import pytest
from project import ROOT

from nmt_neighbors.report.cells import ranges

PAGE = (ROOT / "docs/findings.md").read_text()
QUESTIONS = ("syntax", "meaning", "language")
KEY = ["question", "system", "text"]


def best_rows():
    """Each best layer's row, with the layers that cannot be told from it."""
    layers, best = (
        pd.read_csv(ROOT / f"docs/findings/{name}.tsv", sep="\t", dtype={"not_told_from": str}).query("space == 'raw'")
        for name in ("layers", "best-layers")
    )
    best = best.assign(layer=best["best_layer"], alike=best["not_told_from"].fillna("").str.split())
    rows = best[[*KEY, "layer", "alike"]].merge(layers)
    return rows.assign(
        alike=[list(map(int, own)) for own in rows["alike"]], chance=rows["chance_matched"].fillna(rows["chance"])
    )


def table_of(question):
    for system, own in best_rows().query("question == @question").groupby("system", sort=False):
        cells = [system]
        for row in own.itertuples():
            cells.append(f"{row.layer} ({ranges(row.alike)})" if row.alike else str(row.layer))
            cells += [
                f"{100 * row.mean:.1f} [{100 * row.ci_low:.1f}, {100 * row.ci_high:.1f}]",
                f"{100 * row.chance:.1f}",
            ]
        yield f"| {' | '.join(cells)} |"


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_page_prints_the_kept_rows(question):
    rows = list(table_of(question))
    assert len(rows) == 6 and "\n".join(rows) in PAGE


def test_layers_are_said_to_differ_only_if_both_texts_part_them():
    rows = best_rows()
    layers = {(row.question, row.system, row.text): {row.layer, *row.alike} for row in rows.itertuples()}
    parted = {
        (system, one, other)
        for system in rows["system"]
        for one, other in itertools.combinations(QUESTIONS, 2)
        if not any(layers[one, system, text] & layers[other, system, text] for text in ("europarl", "ntrex"))
    }
    assert parted == {
        *((system, "syntax", other) for system in ("MiniLM", "SmolLM2") for other in ("meaning", "language")),
        ("t5-small", "syntax", "language"),
    }


def test_every_trained_model_passes_matched_chance_in_both_texts():
    rows = best_rows().query("question != 'language'")
    assert ((rows["ci_low"] > rows["chance"]) == (rows["system"] != "MiniLM-untrained")).all()
