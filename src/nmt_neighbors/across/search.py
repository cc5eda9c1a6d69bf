"""The source side's neighbours across languages, and their files."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.across.sides import Sides, in_each_space, mean_state, sentence_means
from nmt_neighbors.files import formats
from nmt_neighbors.search import lists
from nmt_neighbors.search.copies import candidate_rows
from nmt_neighbors.search.problem import Solution, in_order
from nmt_neighbors.search.settings import Settings


class Found(NamedTuple):
    """The lists of one space, with the ranks past k. Each has the columns `query rank neighbor cosine`."""

    target: pd.DataFrame  # a source token's among the target's tokens. Rows are those of `Sides`
    both: pd.DataFrame  # a source token's among the tokens of both sides, less its own type
    sentences: pd.DataFrame  # a source sentence's among the target's sentences. Queries and neighbours are lines
    recall: float | None  # the lowest that an approximate search measured


def _merged(one: pd.DataFrame, other: pd.DataFrame, ranks: int) -> pd.DataFrame:
    pairs = pd.concat([one, other]).sort_values(["query", "cosine", "neighbor"], ascending=[True, False, True])
    pairs["rank"] = pairs.groupby("query").cumcount().astype(np.int32)
    return pairs[pairs["rank"] < ranks].reset_index(drop=True)


def find(
    sides: Sides,
    layers: Iterable[list[np.ndarray]],
    settings: Settings,
    shard: int = 0,
    shards: int = 1,
    device: str = "cpu",
) -> Iterator[dict[str, Found]]:
    """Yield each layer's lists by space. A layer is given as the source's states and the target's."""
    first, depth = sides.first_target, settings.depth
    queries = settings.queries(sides.source.types, sides.source.word_counts)
    lines, source_count = np.concatenate(sides.lines), len(sides.lines[0])
    texts = pd.Series(np.concatenate([-1 - np.arange(source_count), sides.target_text]))
    asked = np.searchsorted(sides.lines[0], sides.asked_lines(settings.sample))
    search = partial(lists.among, settings=settings, ranks=depth, shard=shard, shards=shards, device=device)

    at_home = abroad = Solution({}, {})  # each search starts from the lists of the last one among the same side
    for states in layers:
        means = list(map(mean_state, states))
        sentence_states = [sentence_means(*side) for side in zip(states, (sides.source, sides.target), strict=True)]
        token_spaces, sentence_spaces = in_each_space(states, means), in_each_space(sentence_states, means)
        sources = candidate_rows(states[0], sides.types[:first], depth)
        targets = first + candidate_rows(states[1], sides.types[first:], depth)
        translations = source_count + candidate_rows(sentence_states[1], sides.target_text, depth)

        found = {}
        for space, matrix in token_spaces.items():
            at_home = search(matrix, sides.tokens, queries, sources, likely=at_home.lists)
            abroad = search(matrix, sides.tokens, queries, targets, likely=abroad.lists)
            retrieved = search(sentence_spaces[space], texts, asked, translations)
            nearest = retrieved.lists["all"]
            recalls = [share for each in (at_home, abroad, retrieved) for share in each.recall.values()]
            found[space] = Found(
                target=abroad.lists["all"],
                both=_merged(at_home.lists["other"], abroad.lists["other"], depth),
                sentences=nearest.assign(query=lines[nearest["query"]], neighbor=lines[nearest["neighbor"]]),
                recall=min(recalls, default=None),
            )
        yield found


def write(found: dict[str, Found], folder: Path) -> None:
    for space, own in found.items():
        for kind in Found._fields[:-1]:
            formats.write_table(folder / f"{space}.{kind}.parquet", getattr(own, kind), recall=own.recall)


def read_one(shards: list[Path], space: str, kind: str) -> pd.DataFrame:
    return in_order([formats.read_table(folder / f"{space}.{kind}.parquet")[0] for folder in shards])


def read(shards: list[Path], space: str) -> Found:
    target, both, sentences = (read_one(shards, space, kind) for kind in Found._fields[:-1])
    return Found(target, both, sentences, formats.about_table(shards[0] / f"{space}.target.parquet")["recall"])
