import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

import nmt_neighbors
from nmt_neighbors.bundle.standardize import Standardized
from nmt_neighbors.search import exact, lists
from nmt_neighbors.search.exact import gpu
from nmt_neighbors.search.settings import Settings


@pytest.fixture(scope="module")
def case():
    rng = np.random.default_rng(0)
    states, words = rng.normal(size=(600, 30)), [f"w{n}" for n in rng.integers(0, 40, 600)]
    states[:, 7] = 9 + 4 * states[:, 7]
    tokens = pd.DataFrame(
        {"sentence": np.arange(600) // 6, "token": words, "word_index": np.arange(600) % 6, "word": words}
    )
    options = {"lang": "fi", "min_count": 1, "parts": {"forward": (0, 15)}}
    return states, tokens, options, nmt_neighbors.analyze(states, tokens, standardize=True, **options)


@pytest.mark.parametrize("space", ["raw", "standardized"])
@pytest.mark.parametrize("view", ["all", "other"])
def test_hubness_and_the_mean_cosine_agree_with_scipy(case, space, view):
    states, tokens, _, metrics = case
    ours = next(g for g in metrics.attrs["geometry"] if (g["part"], g["space"], g["view"]) == ("full", space, view))
    flat = pdist(states if space == "raw" else stats.zscore(states), "cosine")
    distances, words = squareform(flat), tokens["token"].to_numpy(str)
    distances[np.eye(600, dtype=bool) if view == "all" else words[:, None] == words] = np.inf
    occurrences = np.bincount(distances.argsort(1)[:, :10].ravel(), minlength=600)
    assert ours["hubness"] == pytest.approx(stats.skew(occurrences))
    assert [hub["lists"] for hub in ours["hubs"]] == sorted(occurrences)[::-1][:5]
    assert ours["hubs"][0]["token"] == words[occurrences.argmax()]
    assert ours["random_cosine"] == pytest.approx(1 - flat.mean(), abs=1e-7)
    assert ("top_1_share" in ours) == (space == "raw")


def test_the_share_of_the_top_dimension(case):
    states, _, _, metrics = case
    unit, ours = states / np.linalg.norm(states, axis=1, keepdims=True), metrics.attrs["geometry"][0]
    pairs = np.triu_indices(600, 1)
    assert ours["top_1_share"] == pytest.approx(
        np.outer(unit[:, 7], unit[:, 7])[pairs].sum() / (unit @ unit.T)[pairs].sum()
    )
    assert ours["top_dimensions"].startswith("7 ")


def test_the_standardized_rows_are_those_of_standardized_states(case):
    states, tokens, options, metrics = case
    ours = metrics.query("space == 'standardized'").drop(columns="space").reset_index(drop=True)
    theirs = nmt_neighbors.analyze(stats.zscore(states), tokens, **options).drop(columns="space")
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-5)


def test_every_engine_reads_standardized_states(case, monkeypatch):
    states, types = np.column_stack([case[0], np.full(600, 0.1)]), pd.factorize(case[1]["token"])[0]
    expected = lists.of_arrays(stats.zscore(case[0]), types, Settings(min_count=1))["other"]["neighbor"].tolist()
    monkeypatch.setattr(exact, "_TINY", 0)
    found = [
        lists.of_arrays(Standardized(states), types, Settings(min_count=1, search=name)) for name in ("exact", "faiss")
    ]
    found.append(gpu.search(Standardized(states), types, np.arange(600), 10, "cpu", 10**7))
    assert all(views["other"]["neighbor"].tolist() == expected for views in found)


def test_a_narrow_space_gets_a_note_that_points_to_standardising(case):
    states, tokens, options, metrics = case
    (note,) = (note for note in metrics.attrs["notes"] if "high mean cosine" in note)
    assert "--standardize" in note
    assert "high mean cosine" not in " ".join(nmt_neighbors.analyze(states[:, 8:], tokens, **options).attrs["notes"])
