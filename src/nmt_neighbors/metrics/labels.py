"""The metrics of the user's own labels, such as senses or relations. docs/method.md defines them."""

import numpy as np
import pandas as pd

from nmt_neighbors.bundle.contents import LABEL, SAME_WORD
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.pairs import Pairs, Values


def labels(context: Context, pairs: Pairs) -> Values:
    query, neighbor = pairs.query, pairs.neighbor
    for name, label in context.labels.items():
        _, lemmas = context.keys
        agree = np.where((label[query] >= 0) & (label[neighbor] >= 0), label[query] == label[neighbor], np.nan)
        yield name, agree
        is_same_word = (lemmas[query] == lemmas[neighbor]) & (context.places[query] != context.places[neighbor])
        yield name + SAME_WORD, np.where(is_same_word & context.has_several_labels[name][query], agree, np.nan)


def is_within_a_word(metric: str) -> bool:
    return metric.startswith(LABEL) and metric.endswith(SAME_WORD)


def is_in_view(metric: str, view: str) -> bool:
    """The view `other` keeps a word from finding itself."""
    return view == "all" or not is_within_a_word(metric)


def chance_within_the_lemma(context: Context, metric: str, matched: bool) -> np.ndarray:
    """By token: the share of its lemma's other labelled occurrences that have its label; NaN if there are none.

    With `matched`, only those of the token's part of speech count. It is exact, so nothing is drawn.
    """
    label, (_, lemmas) = context.labels[metric.removesuffix(SAME_WORD)], context.keys
    stratum = lemmas.astype(np.int64) << 32 | (context.tags if matched else 0)
    tokens = pd.DataFrame({"stratum": stratum, "place": context.places, "label": label})[label >= 0]
    tokens["weight"] = 1 / tokens.groupby("place")["place"].transform("size")  # an occurrence counts once

    def elsewhere(*columns: str) -> pd.Series:
        """The occurrences that equal the token in these columns, less its own."""
        weight = tokens.groupby(list(columns))["weight"].transform("sum")
        return (weight - tokens.groupby([*columns, "place"])["weight"].transform("sum")).round(9)

    return (elsewhere("stratum", "label") / elsewhere("stratum")).reindex(range(len(label))).to_numpy()
