"""The verdicts of docs/findings.md, against the rule and the rows that they came from.

tests/data/study.parquet has those rows of the study's `measured/` that the claims read, with their deviations in half
precision. If the rule changes a verdict, the page has to change too.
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
    return rows.assign(deviations=rows["deviations"].map(lambda row: row.astype(np.float32), na_action="ignore"))


@pytest.fixture(scope="module")
def published():
    return pd.read_csv(ROOT / "docs/findings/claims.tsv", sep="\t")


def test_the_rule_gives_the_published_verdicts(rows, published):
    claims = judge(rows.query("seed <= 3"), NAMES).claims
    words = ["claim", "view", "verdict"]
    assert claims[words].values.tolist() == published[words].values.tolist()
    numbers = published[["difference", "difference low", "difference high"]]
    np.testing.assert_allclose(claims[["difference", "ci_low", "ci_high"]], numbers, atol=0.005)


def test_the_page_prints_the_published_verdicts(published):
    page = (ROOT / "docs/findings.md").read_text().replace("−", "-")
    printed = re.findall(r"\| `(all|other)` \| \**([a-z ]+)\** \| (\S+) \[(\S+), (\S+)\] \|", page)
    assert [row[:2] for row in printed] == list(zip(published["view"], published["verdict"], strict=True))
    numbers = published[["difference", "difference low", "difference high"]]
    np.testing.assert_allclose(np.array([row[2:] for row in printed], float), numbers, atol=0.05)
