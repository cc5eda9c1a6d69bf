"""Word alignment by mutual nearest neighbours: the method "Argmax" of Jalili Sabet et al. (2020)."""

import numpy as np
import pandas as pd

from nmt_neighbors.across.sides import Sides
from nmt_neighbors.blocks import pieces
from nmt_neighbors.search.problem import unit

LINK = ["sentence", "source", "target"]  # a line, and a word's index on each side of it
_PAIRS_AT_ONCE = 128


def mutual_nearest(source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of the unit vectors that are each other's nearest. A tie goes to the earlier row."""
    cosines = (source @ target.T).astype(np.float32)  # rounded as in the search, so that a tie is a tie
    forward, backward = cosines.argmax(1), cosines.argmax(0)
    rows = np.flatnonzero(backward[forward] == np.arange(len(source)))
    return rows, forward[rows]


def align(sides: Sides, states: np.ndarray, lines: np.ndarray) -> pd.DataFrame:
    """Return the links of these sentence pairs. `states` has both sides' rows."""
    first, found = sides.first_target, []
    word_index = np.concatenate([side.tokens["word_index"].to_numpy() for side in (sides.source, sides.target)])
    # [pairs, 2]: where each sentence's rows start and end
    source_spans = np.searchsorted(sides.sentence[:first], lines[:, None] + [0, 1])
    target_spans = np.searchsorted(sides.sentence[first:], lines[:, None] + [0, 1]) + first
    for block in pieces(len(lines), _PAIRS_AT_ONCE):
        spans = np.stack([source_spans[block], target_spans[block]], axis=1).reshape(-1, 2)
        rows = np.concatenate([np.arange(*span) for span in spans])
        vectors = np.split(unit(states[rows]), np.diff(spans).cumsum()[:-1])
        for source, target, starts in zip(vectors[::2], vectors[1::2], spans[:, 0].reshape(-1, 2), strict=True):
            found.append(np.column_stack(mutual_nearest(source, target)) + starts)
    source_rows, target_rows = np.concatenate(found).T
    links = np.column_stack([sides.sentence[source_rows], word_index[source_rows], word_index[target_rows]])
    return pd.DataFrame(links, columns=LINK).drop_duplicates().sort_values(LINK, ignore_index=True)


def word_counts(sides: Sides) -> np.ndarray:
    """Return [lines, 2]: the words of each sentence pair."""
    counts = np.zeros((sides.line_count, 2), np.int64)
    for column, side in enumerate((sides.source, sides.target)):
        for line, words in (side.words or side.sentences()).items():
            counts[line, column] = len(words)
    return counts


def error_terms(links: pd.DataFrame, gold: pd.DataFrame, words: np.ndarray) -> pd.DataFrame:
    """Return, by line, the terms of Och and Ney's (2000) rate, which is 1 − Σ hits / Σ size.

    `hits` is |A∩S| + |A∩P|, and `size` is |A| + |S|. `random_hits` is what as many random links would hit on average.
    """

    def by_line(table: pd.DataFrame, weights: pd.Series | None = None) -> np.ndarray:
        return np.bincount(table["sentence"], weights, len(words))

    right, predicted = gold.merge(links, on=LINK), by_line(links)
    terms = {
        "hits": by_line(right, 1 + right["sure"]),
        "size": predicted + by_line(gold, gold["sure"]),
        "random_hits": predicted * by_line(gold, 1 + gold["sure"]) / words.prod(1).clip(1),
    }
    return pd.DataFrame(terms).query("size > 0")
