"""Intervals over seeds, and Holm's correction."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nmt_neighbors.compare import layers, tables
from nmt_neighbors.compare.estimate import Estimate, holm, interval
from nmt_neighbors.metrics.halves import SPLITS

TRIALS = 2000


def system(rng, text, seeds, training_noise):
    """A value is off by the text's noise, by that of this model on this text, and by that of its training.

    `text` has a draw for the value, and one for each split. The true mean is 0.
    """
    of_text = text + 0.5 * rng.normal(size=(seeds, 1 + SPLITS))
    return Estimate(of_text[:, 0] + training_noise * rng.normal(size=seeds), of_text[:, 1:])


@pytest.mark.parametrize("seeds, noise", [(1, 0), (3, 0), (3, 2), (5, 2)])
def test_intervals_cover_the_true_mean(seeds, noise):
    rng = np.random.default_rng(seeds)
    signs = [interval(system(rng, text, seeds, noise)).sign for text in rng.normal(size=(TRIALS, 1 + SPLITS))]
    assert 0.92 <= signs.count(0) / TRIALS <= 0.98


@pytest.mark.parametrize("seeds, noise", [((1, 1), 0), ((3, 3), 0), ((3, 3), 2), ((3, 5), 1)])
def test_identical_systems_are_not_resolved_at_the_nominal_rate(seeds, noise):
    rng, signs = np.random.default_rng(sum(seeds)), []
    for text in rng.normal(size=(TRIALS, 1 + SPLITS)):
        signs.append(interval(system(rng, text, seeds[0], noise), -system(rng, text, seeds[1], noise)).sign)
    assert 0.93 <= signs.count(0) / TRIALS <= 0.985


def test_without_noise_from_the_text_it_is_welchs_test():
    ours, theirs = np.array([0.5, 0.7, 0.65]), np.array([0.2, 0.4, 0.1, 0.3])
    expected = stats.ttest_ind(ours, theirs, equal_var=False)
    result = interval(Estimate(ours, np.zeros((3, SPLITS))), -Estimate(theirs, np.zeros((4, SPLITS))))
    assert (result.low, result.high, result.p) == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_a_system_does_not_differ_from_itself():
    ours = system(np.random.default_rng(0), 0, seeds=3, training_noise=1)
    assert interval(ours - ours) == (0, 0, 0, 1)


def test_holms_correction_of_a_case_worked_by_hand():
    # In rising order they are multiplied by 5, 4, 3, 2 and 1, and none may be below the one before.
    assert holm([0.04, 0.01, 0.9, 0.011, 0.6]) == pytest.approx([0.12, 0.05, 1, 0.05, 1])


def rows(means, noise=0.005, metric="wordnet"):
    """`means` has each system's, by seed and layer. All share most of their text's noise."""
    rng, cell = np.random.default_rng(0), {"direction": "en", "part": "full", "space": "raw", "view": "all"}
    cell |= {"metric": metric, "pos": "ALL", "group": "all", "value": None, "n": 100, "language": "en"}
    cell |= dict.fromkeys(("variance", "chance", "chance_matched", "ci_low", "ci_high"), 0.0)
    shared = rng.normal(0, 0.05, SPLITS)
    return pd.DataFrame(
        cell
        | {"system": name, "seed": seed, "layer": layer, "mean": mean}
        | {"tokenization": "word", "deviations": shared + rng.normal(0, noise, SPLITS)}
        for name, seeds in means.items()
        for seed, by_layer in enumerate(seeds)
        for layer, mean in enumerate(by_layer)
    )


def test_tables_over_seeds():
    metrics = rows({"a": [[0.6], [0.7], [0.8]], "b": [[0.5], [0.5], [0.5]], "c": [[0.45]]})
    summary = tables.summary(metrics).iloc[0]
    assert (summary["seeds"], summary["mean"]) == pytest.approx((3, 0.7)) and summary["ci_low"] < 0.55
    differences = tables.differences(metrics)[["system", "other_system", "verdict", "about"]]
    assert differences.values.tolist() == [
        ["a", "b", "not resolved", "the systems"],
        ["a", "c", "higher", "these models"],
        ["b", "c", "higher", "these models"],
    ]


def test_a_shares_interval_ends_at_0_and_1_and_a_counts_does_not():
    means = {"a": [[0.2], [0.9]]}
    share, count = (tables.summary(rows(means, metric=metric)).iloc[0] for metric in ("wordnet", "matched_brackets"))
    assert (share["ci_low"], share["ci_high"]) == (0, 1) and count["ci_high"] > 2


def test_layers_are_compared_seed_by_seed():
    metrics = rows({"a": [[0.1, 0.15, 0.149], [0.5, 0.55, 0.552], [0.8, 0.85, 0.848]], "lone": [[0.3]]})
    differences = layers.differences(metrics.sample(frac=1, random_state=0))
    assert differences[["layer", "other_layer", "seeds", "verdict"]].values.tolist() == [
        [1, 0, 3, "higher"],
        [2, 0, 3, "higher"],
        [2, 1, 3, "not resolved"],
    ]
    assert differences["difference"][0] == pytest.approx(0.05)


@pytest.mark.parametrize("metric, expected", [("wordnet", [3, "1"]), ("concentration", [0, ""])])
def test_the_best_layer_and_those_that_cannot_be_told_from_it(metric, expected):
    best = layers.best(rows({"a": [[0.1, 0.5, 0.4, 0.505]]}, metric=metric))
    assert best[["best_layer", "not_told_from"]].values.tolist() == [expected]
