"""The rule for verdicts, on made-up rows with known answers."""

import itertools

import numpy as np
import pandas as pd
import pytest

from nmt_neighbors.compare.verdicts import Names, judge
from nmt_neighbors.metrics.halves import SPLITS

NAMES = Names(["lstm"], ["transformer"], ["untrained"])
EMBEDDING, WORDNET, SYNTAX, HALVES, FALL, BORDERS = range(6)
PARTS = ["lstm_full", "lstm_forward", "lstm_backward", "transformer_full", "untrained_full"]
SYNTACTIC = ["parseval_precision", "equal_length_precision", "other_sentence_precision"]
METRICS = ["same_token", "embedding", "wordnet", "wordnet_related", "concentration", *SYNTACTIC]
GROUPS = [("all", None), ("content_word", 1), *(("border", n) for n in range(3)), ("position", 5), ("position", 15)]
NOISE = 0.005


def study(seeds=3, **means):
    """Rows of 0.5, but for `means`, keyed like lstm_full_wordnet. Each has a standard error of NOISE."""
    rng, rows = np.random.default_rng(0), []
    for name, view, metric, (group, value) in itertools.product(PARTS, ("all", "other"), METRICS, GROUPS):
        system, part = name.split("_")
        mean = means.get(f"{name}_{metric}", 0.5)
        row = {"system": system, "direction": "en-de", "layer": 2, "part": part, "space": "raw", "view": view}
        row |= {"metric": metric, "pos": "ALL", "group": group, "value": value, "n": 100}
        row |= {"mean": mean(group, value) if callable(mean) else mean, "chance": means.get(f"{system}_chance", 0.0)}
        # The two systems' noise is orthogonal, so that their difference has a standard error of √2 NOISE.
        signs = np.resize([1, -1], SPLITS) if system == "transformer" else rng.choice([1, -1], SPLITS // 2).repeat(2)
        rows += [row | {"seed": seed, "tokenization": "word", "deviations": NOISE * signs} for seed in range(seeds)]
    return pd.DataFrame(rows)


def rows_of(claim, metrics, names=NAMES):
    """In the view `all`, and in `other`."""
    table = judge(metrics, names).claims
    return table[table["claim"] == table["claim"].unique()[claim]]


def falling(by):
    return lambda group, value: 0.5 - by * (value - 5) / 10 if group == "position" else 0.5


def tighter_at(*borders):
    return lambda group, value: 0.4 if group == "border" and value in borders else 0.5


def syntactic(mean, but=None):
    return {f"lstm_full_{metric}": mean for metric in SYNTACTIC if metric != but}


LEXICAL = {"transformer_full_wordnet": 0.6, "transformer_full_wordnet_related": 0.6}
FALLING = {"lstm_full_wordnet": falling(0.1), "lstm_full_embedding": falling(0.1)}


@pytest.mark.parametrize(
    "claim, means, expected",
    [
        (EMBEDDING, {"transformer_full_embedding": 0.6}, "ns"),
        (EMBEDDING, {"transformer_full_embedding": 0.4}, "nc"),
        (EMBEDDING, {"transformer_full_embedding": 0.505}, "nn"),
        (WORDNET, {"transformer_full_wordnet": 0.6}, "nn"),
        (WORDNET, LEXICAL, "ss"),
        (WORDNET, LEXICAL | {"transformer_chance": 0.1}, "nn"),
        (SYNTAX, syntactic(0.6), "ss"),
        (SYNTAX, syntactic(0.4), "cc"),
        (SYNTAX, syntactic(0.6, but="equal_length_precision"), "nn"),
        (SYNTAX, syntactic(0.6, but="other_sentence_precision"), "nn"),
        (HALVES, {"lstm_backward_wordnet": 0.6, "lstm_backward_same_token": 0.6}, "sn"),
        (HALVES, {"lstm_forward_wordnet": 0.6, "lstm_forward_embedding": 0.6}, "nc"),
        (FALL, FALLING, "ns"),
        (FALL, FALLING | {"transformer_full_wordnet": falling(0.2)}, "nn"),
        (FALL, FALLING | {"untrained_full_wordnet": falling(0.1)}, "nn"),
        (BORDERS, {"lstm_full_concentration": tighter_at(1)}, "nn"),
        (BORDERS, {"lstm_full_concentration": tighter_at(1, 2)}, "ss"),
        (BORDERS, {"lstm_full_concentration": tighter_at(0)}, "cc"),
    ],
)
def test_the_rule_for_verdicts(claim, means, expected):
    assert [verdict[0] for verdict in rows_of(claim, study(**means))["verdict"]] == list(expected)


@pytest.mark.parametrize("seeds", [1, 2])
def test_fewer_than_three_seeds_give_no_verdict_but_say_what_these_models_show(seeds):
    metrics = study(seeds, **LEXICAL, **syntactic(0.4))
    table = judge(metrics, NAMES).claims
    assert set(table["verdict"]) == {"not resolved"}
    assert table["reason"].str.startswith(f"a verdict needs 3 seeds, and lstm has {seeds}").all()
    assert table["in_these_models"][1:6:2].tolist() == ["unclear", "as the paper says", "against the paper"]


def test_one_system_with_too_few_seeds_is_enough_to_withhold_a_verdict():
    metrics = study(**LEXICAL, **FALLING)
    for claim, system in {WORDNET: "transformer", FALL: "untrained"}.items():
        assert "supported" in set(rows_of(claim, metrics)["verdict"])
        rows = rows_of(claim, metrics[(metrics["system"] != system) | (metrics["seed"] == 0)])
        assert set(rows["verdict"]) == {"not resolved"} and rows["reason"].str.contains(f"{system} has 1").all()


def test_seeds_that_disagree_give_no_verdict_though_these_models_differ():
    metrics = study(transformer_full_embedding=0.55)
    metrics.loc[metrics["system"] == "transformer", "mean"] += 0.1 * (metrics["seed"] - 1)
    row = rows_of(EMBEDDING, metrics).iloc[1]
    assert row[["verdict", "in_these_models"]].tolist() == ["not resolved", "as the paper says"]


def test_holm_counts_the_rows_of_one_direction_and_no_checks():
    error = 2**0.5 * NOISE
    weak = study(transformer_full_embedding=0.5 + 2.5 * error)  # p is 0.015
    row = rows_of(EMBEDDING, weak).iloc[1]
    assert row["ci_low"] > 0 and row["verdict"] == "not resolved" and "Holm" in row["reason"]
    assert row["p_holm"] == pytest.approx(12 * 0.015, rel=0.01)
    both = pd.concat([weak, weak.assign(direction="de-en")])
    assert rows_of(EMBEDDING, both)["p_holm"].tolist() == pytest.approx([row["p_holm"]] * 4)


def test_every_check_has_its_own_number():
    checks = judge(study(**FALLING, transformer_full_wordnet=falling(0.25)), NAMES).checks
    of_the_fall = checks[checks["claim"].str.contains("falls") & (checks["view"] == "other")]
    assert dict(of_the_fall[["check", "difference"]].values) == pytest.approx(
        {"embedding coverage": 10, "the fall beyond that of transformer": -15, "the fall beyond that of untrained": 10}
    )
    assert len(checks) == 2 * 9 and (checks["ci_low"] < checks["ci_high"]).all()


def test_a_fall_without_its_controls_is_not_resolved():
    metrics = study(**FALLING)
    row = rows_of(FALL, metrics, NAMES._replace(untrained=[])).iloc[1]
    assert row["difference"] == pytest.approx(10) and row["verdict"] == "not resolved"
    assert "an untrained control, which is missing" in row["reason"]
    assert rows_of(EMBEDDING, metrics, NAMES._replace(transformers=[]))["reason"].item().startswith("it needs")


def test_the_same_difference_is_given_between_the_untrained_controls_and_decides_nothing():
    trained = study(**syntactic(0.6), lstm_backward_wordnet=0.7)
    untrained = study(**syntactic(0.9), lstm_backward_wordnet=0.45).query("system != 'untrained'")
    metrics = pd.concat([trained, untrained.assign(system=untrained["system"] + "-0")])
    names = NAMES._replace(control_of={"lstm": "lstm-0", "transformer": "transformer-0"})
    row = rows_of(SYNTAX, metrics, names).iloc[1]
    assert row[["difference", "untrained"]].tolist() == pytest.approx([10, 40]) and row["verdict"] == "supported"
    assert row["untrained high"] - row["untrained low"] == pytest.approx(row["ci_high"] - row["ci_low"])

    only_one = NAMES._replace(control_of={"lstm": "lstm-0"})
    assert rows_of(SYNTAX, metrics, only_one)["untrained"].isna().all()
    assert rows_of(HALVES, metrics, only_one)["untrained"].tolist() == pytest.approx([-5, -5])
