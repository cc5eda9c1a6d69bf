"""The words whose neighbours differ most between two models. docs/statistics.md gives the rule."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit
from scipy.stats import false_discovery_control

from nmt_neighbors.blocks import pieces
from nmt_neighbors.metrics import overlap
from nmt_neighbors.metrics.context import BANDS
from nmt_neighbors.metrics.halves import SPLITS, Halves, InHalves
from nmt_neighbors.metrics.spread import Spread, half_width

_QUERIES_AT_ONCE = 10_000
_LEVEL = 0.05
_WORDS_FOR_A_TREND = 8
_SPLITS_COMPARED = 8


class Queries(NamedTuple):
    rows: np.ndarray
    words: pd.Categorical  # in lower case
    places: np.ndarray  # equal for the pieces of one occurrence
    counts: np.ndarray  # of their types


class Changes(NamedTuple):
    words: pd.DataFrame  # `word n overlap ci_low ci_high expected p`
    repeats: float  # the rank correlation of the words' overlaps between two halves of the text


def _expected(words: pd.DataFrame) -> pd.Series:
    """Return the overlap of each word's frequency class, or that of its own count if that is lower.

    Within a class too, a commoner word has more occurrences to choose its neighbours from, and so shares fewer.
    """
    expected = []
    for _, own in words.groupby("band"):
        level = trend = np.average(own["overlap"], weights=own["n"])
        if len(own) >= _WORDS_FOR_A_TREND and own["log_count"].std() > 1e-6:
            trend = np.polynomial.Polynomial.fit(own["log_count"], own["overlap"], 1)(own["log_count"].to_numpy())
        expected.append(pd.Series(np.minimum(level, trend), own.index))
    return pd.concat(expected)


def _p_values(words: pd.DataFrame) -> pd.Series:
    """Return the probability of each word's shortfall if it had changed no more than others.

    Words differ even then, as their neighbourhoods are crowded or not. So the errors are scaled up until they
    account for the spread of the middle words: an empirical null, as in Efron (2004).
    """
    error = words["radius"] / stdtrit(words["freedom"], 0.975)
    scores = ((words["overlap"] - words["expected"]) / error).where(error > 1e-9)
    scale = max(1, (scores.dropna() - scores.dropna().median()).abs().median() / ndtri(0.75)) if scores.count() else 1
    return stdtr(words["freedom"], scores / scale).fillna(1)


def _repeats(by_half: np.ndarray, bands: np.ndarray) -> float:
    """Return the mean rank correlation within frequency classes. `by_half` is [words, sides, splits]."""
    correlations = []
    for split in range(_SPLITS_COMPARED):
        halves = pd.DataFrame(by_half[:, :, split]).dropna()
        halves -= halves.groupby(bands[halves.index]).transform("mean")
        correlations.append(halves.round(9).corr("spearman").iloc[0, 1])
    return pd.Series(correlations).mean()


def between(ours: np.ndarray, theirs: np.ndarray, queries: Queries, halves: Halves, k: int) -> Changes:
    """Take two results of `as_array`, in which every query has a list."""
    codes, size = queries.words.codes.astype(np.int32), len(queries.words.categories)
    spread, shares = Spread(size), np.empty(len(codes))
    for block in pieces(len(codes), _QUERIES_AT_ONCE):
        rows = queries.rows[block]
        one, other = (overlap.Listed.of(side[block], rows, halves) for side in (ours, theirs))
        shares[block], by_split = overlap.shares(one, other, k)
        spread.add(codes[block], InHalves(halves.side(rows), np.ones(by_split.shape, bool), by_split))

    by_query = pd.DataFrame({"code": codes, "overlap": shares, "log_count": np.log(queries.counts)})
    occurrences = by_query.groupby(queries.places).agg({"code": "first", "overlap": "mean", "log_count": "mean"})
    words = occurrences.groupby("code").agg(
        n=("overlap", "size"), overlap=("overlap", "mean"), log_count=("log_count", "mean")
    )
    words["word"] = queries.words.categories[words.index]
    words["band"] = np.searchsorted(BANDS, np.exp(words["log_count"]) + 1e-6, "right")
    runs = halves.effective_runs(queries.rows, codes, size)[words.index]
    deviations = (spread.deviations(code, own) for code, own in zip(words.index, runs, strict=True))
    radius = pd.Series([np.nan if own is None else half_width(own) for own in deviations], words.index)
    # A few occurrences may agree by luck, so no word counts as much steadier than its class.
    typical = (radius * np.sqrt(words["n"])).groupby(words["band"]).transform("median") / np.sqrt(words["n"])
    words["radius"], words["freedom"] = np.maximum(radius, typical), 1 / (1 / SPLITS + 1 / (runs - 1).clip(1))
    words["ci_low"], words["ci_high"] = ((words["overlap"] + sign * words["radius"]).clip(0, 1) for sign in (-1, 1))
    words["expected"] = _expected(words)
    words["p"] = _p_values(words)
    repeats = _repeats(spread.means_of_halves()[words.index], words["band"].to_numpy())
    table = words[["word", "n", "overlap", "ci_low", "ci_high", "expected", "p"]]
    return Changes(table.sort_values(["overlap", "word"], ignore_index=True), repeats)


def are_listed(words: pd.DataFrame) -> np.ndarray:
    """Return which rows pass Benjamini and Hochberg's correction, over all the layers and views of two models."""
    has_interval, is_discovery = words["ci_high"].notna().to_numpy(), np.zeros(len(words), bool)
    is_discovery[has_interval] = false_discovery_control(words["p"][has_interval]) < _LEVEL
    return is_discovery & (words["ci_high"] < words["expected"]).to_numpy()


def most_changed(words: pd.DataFrame, count: int = 20) -> pd.DataFrame:
    """Return two models' listed words, each in the layer and view where it falls furthest short of its like."""
    listed = words[words["is_listed"]]
    order = np.argsort((listed["overlap"] - listed["expected"]).to_numpy(), kind="stable")
    return listed.iloc[order].drop_duplicates("word").head(count)
