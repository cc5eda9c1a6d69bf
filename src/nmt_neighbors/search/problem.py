"""What is searched, and the final ranking that every engine shares."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.search.settings import VIEWS, Settings

BLOCK = 8192  # rows of the states that are read at once
ByView = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Problem:
    """One search, as every engine is given it. Queries and candidates are rows of the states, in rising order."""

    states: np.ndarray  # [tokens, dimensions]. It may be computed as it is read, so index it only by rows
    types: np.ndarray  # by token: equal for tokens of one type, which the view `other` keeps out of each other's lists
    settings: Settings
    ranks: int  # the length of a list. Those past `settings.k` serve only the intervals
    queries: np.ndarray
    all_queries: np.ndarray  # of all the shards, so that each shard can choose and tune alike
    candidates: np.ndarray  # the rows that can be in a list; the others repeat a state too often
    spelling: np.ndarray  # by token: equal for types that differ only in case or word markers
    device: str = "cpu"
    likely: ByView | None = None  # these queries' lists in a like space, such as the layer below. They only save time


class Solution(NamedTuple):
    lists: ByView  # rows of `query rank neighbor cosine`, ordered as `rank` orders them
    recall: dict[str, float]  # by view, as an engine that may miss neighbours measured it on the first k ranks


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows of length 1, in float64."""
    wide = np.asarray(vectors, np.float64)
    return wide / np.sqrt(np.einsum("...d,...d->...", wide, wide))[..., None]


def rank(states: np.ndarray, query: np.ndarray, neighbor: np.ndarray, k: int) -> pd.DataFrame:
    """Each query's best k among the given pairs: by cosine, computed in float64 and rounded to float32, then by row.

    The rounding makes a tie a tie whichever engine, shard or thread proposed the pair.
    """
    cosine = np.empty(len(query), np.float32)
    for start in range(0, len(query), 512):
        pairs = slice(start, start + 512)
        distinct, which = np.unique(query[pairs], return_inverse=True)
        cosine[pairs] = np.einsum("pd,pd->p", unit(states[distinct])[which], unit(states[neighbor[pairs]]))
    order = np.lexsort((neighbor, -cosine, query))
    query, neighbor, cosine = query[order], neighbor[order], cosine[order]
    ranks = np.arange(len(query)) - np.searchsorted(query, query)
    frame = pd.DataFrame({"query": query, "rank": ranks, "neighbor": neighbor, "cosine": cosine})
    return frame[ranks < k].astype({"query": np.int64, "rank": np.int32, "neighbor": np.int64})


def in_order(frames: list[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(frames, ignore_index=True)
    keys = joined["query"].to_numpy(np.int64) << 32 | joined["rank"].to_numpy()
    is_sorted = (keys[1:] >= keys[:-1]).all()
    return joined if is_sorted else joined.take(np.argsort(keys, kind="stable")).reset_index(drop=True)


def by_view(frames: list[tuple[str, pd.DataFrame]]) -> ByView:
    """Join frames that each come with the name of their view."""
    return {view: in_order([frame for name, frame in frames if name == view]) for view in VIEWS}


def as_array(listed: pd.DataFrame, queries: np.ndarray) -> np.ndarray:
    """[queries, ranks]: the neighbours' rows, and -1 in an empty place."""
    rows = np.full((len(queries), listed["rank"].to_numpy().max(initial=0) + 1), -1, np.int32)
    rows[np.searchsorted(queries, listed["query"]), listed["rank"]] = listed["neighbor"]
    return rows
