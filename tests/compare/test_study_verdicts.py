"""The verdicts of docs/findings.md, against the rule and the rows that they came from.

tests/data/study.parquet has those rows of the study's `measured/` that the claims read, with their deviations in half
precision. The LSTM and the Transformer have a fourth seed there. If the rule changes a verdict, the page has to change.
"""

import re

import numpy as np
import pandas as pd
import pytest
from project import ROOT

from nmt_neighbors.compare.verdicts import Names, judge

CONTROL_OF = {system: f"{system}-untrained" for system in ("lstm", "transformer", "convs2s")}
NAMES = Names(["lstm"], ["transformer"], list(CONTROL_OF.values()), CONTROL_OF)


@pytest.fixture(scope="module")
def rows():
    rows = pd.read_parquet(ROOT / "tests/data/study.parquet")
    return rows.assign(
        tokenization="one BPE",
        deviations=rows["deviations"].map(lambda row: row.astype(np.float32), na_action="ignore"),
    )


@pytest.fixture(scope="module")
def published():
    return pd.read_csv(ROOT / "docs/findings/study/claims.tsv", sep="\t")


@pytest.mark.parametrize("seeds, table", [(3, "claims"), (4, "claims-four-seeds")])
def test_the_rule_gives_the_published_verdicts(rows, seeds, table):
    published = pd.read_csv(ROOT / f"docs/findings/study/{table}.tsv", sep="\t")
    claims = judge(rows[rows["seed"] <= seeds], NAMES).claims
    words = ["claim", "view", "verdict"]
    assert claims[words].values.tolist() == published[words].values.tolist()
    numbers = published[["difference", "difference low", "difference high"]]
    np.testing.assert_allclose(claims[["difference", "ci_low", "ci_high"]], numbers, atol=0.005)


def test_a_fourth_seed_changes_no_verdict(rows, published):
    claims = judge(rows, NAMES).claims
    assert claims["seeds"].max() == 4
    assert claims["verdict"].tolist() == published["verdict"].tolist()


@pytest.mark.parametrize("left_out, unresolved", [(1, []), (2, ["other"]), (3, ["other"])])
def test_any_three_seeds_lose_at_most_the_verdict_that_the_page_names(rows, published, left_out, unresolved):
    has_no_fourth = rows["system"] == "convs2s-untrained"
    claims = judge(rows[(rows["seed"] != left_out) | has_no_fourth], NAMES).claims
    changed = claims[claims["verdict"] != published["verdict"]]
    claim = "The recurrent model has higher syntactic similarity"
    expected = [[claim, view, "not resolved"] for view in unresolved]
    assert changed[["claim", "view", "verdict"]].values.tolist() == expected


def test_the_page_prints_the_published_verdicts(published):
    page = (ROOT / "docs/findings.md").read_text().replace("−", "-")
    printed = re.findall(r"\| `(all|other)` \| \**([a-z ]+)\** \| (\S+) \[(\S+), (\S+)\] \|", page)
    assert [row[:2] for row in printed] == list(zip(published["view"], published["verdict"], strict=True))
    numbers = published[["difference", "difference low", "difference high"]]
    np.testing.assert_allclose(np.array([row[2:] for row in printed], float), numbers, atol=0.05)
