"""Which occurrences explorer.html holds, in their order of need."""

import numpy as np
import pandas as pd

from nmt_neighbors.analysis.stored import Analysis, StoredRun
from nmt_neighbors.languages import lower
from nmt_neighbors.metrics.changes import most_changed
from nmt_neighbors.search.settings import VIEWS

_START_WORDS, _LONG_WORD = 12, 6
_FOLLOWED_OCCURRENCES = 100  # of a start word, whose neighbours are preferred


def searched_words(runs: list[StoredRun]) -> pd.DataFrame:
    """Return, by place, each word that has a query: its `word`, its lower-cased `key`, and in how many `runs`."""
    of_runs = []
    for stored in (stored.unread() for stored in runs):
        words = pd.Series(stored.text.tokens["word"].array[stored.queries], stored.text.places[stored.queries])
        of_runs.append(words[~words.index.duplicated()])
    table = pd.concat(of_runs).groupby(level=0).agg(word="first", runs="size")
    return table.assign(key=[lower(word, runs[0].run.language) for word in table["word"].tolist()])


def start_words(keys: pd.Series) -> list[str]:
    """Return the words that the start page offers: frequent ones, long before short."""
    counts = keys.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return sorted(counts.index, key=lambda word: len(word) < _LONG_WORD)[:_START_WORDS]


def reported_words(analysis: Analysis) -> set[str]:
    """Return the words that changed most between two models, to which the report links."""
    if (words := analysis.changes()) is None:
        return set()
    pairs = words.groupby(["direction", "system", "other_system", "seed", "other_seed"], dropna=False)
    return {word for _, own in pairs for word in most_changed(own)["word"]}


def _neighbors(runs: list[StoredRun], places: np.ndarray) -> pd.DataFrame:
    """Return the places of the `query` and the `neighbor` in all the lists of these words."""
    found = []
    for stored in (stored.unread() for stored in runs):
        place_of = stored.text.places
        rows = np.flatnonzero(np.isin(place_of, places))
        for layer in stored.layers.numbers:
            found += [place_of[stored.lists(layer, view, rows)[["query", "neighbor"]]] for view in VIEWS]
    return pd.DataFrame(np.concatenate(found), columns=["query", "neighbor"])


def in_order_of_need(
    runs: list[StoredRun], words: pd.DataFrame, start: list[str], reported: set[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the places in their order, and those among them that the start words lead to."""
    followed = words[words["key"].isin(start)].groupby("key").head(_FOLLOWED_OCCURRENCES)
    opening = followed.drop_duplicates("key").index  # what a click on a start word shows
    pairs = _neighbors(runs, followed.index.to_numpy())
    one_click_away = pairs["neighbor"][pairs["query"].isin(opening)].value_counts().index
    near = pairs["neighbor"].value_counts().index

    # Every word gets one occurrence before any gets two, frequent words first. Those that most systems searched lead.
    shuffled = words.sample(frac=1, random_state=13).sort_values("runs", ascending=False, kind="stable")
    by_word = shuffled.groupby("key")
    turns = shuffled.assign(turn=by_word.cumcount(), rarity=-by_word["key"].transform("size"))
    turns = turns.sort_values(["turn", "rarity"], kind="stable")

    one_of_each = turns[turns["turn"] == 0]
    linked = one_of_each.index[one_of_each["key"].isin(reported)]
    groups = [opening, linked, one_click_away, one_of_each.index, followed.index, near, turns.index]
    return pd.unique(np.concatenate(groups)), pd.unique(np.concatenate([opening, one_click_away, near]))
