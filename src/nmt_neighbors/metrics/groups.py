"""The ways in which queries are grouped into the rows of metrics.tsv."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.metrics.context import BANDS, POS_ROWS, Context

OWN = "own "  # before the name of a user's metric, while it is measured
_BY_POSITION = ("same_token", "embedding", "wordnet", "concentration")
_BORDER_TOKENS = 2
INTERIOR, START, END = range(3)


class Grouping(NamedTuple):
    group: str
    cells: np.ndarray  # by token, from 0; -1 for none
    names: list[tuple[str, int | None]]  # each cell's `pos` and `value`
    metrics: tuple[str, ...] | None = None  # None for all
    limits: np.ndarray | None = None  # if the cells go by the count of a type: [cells, 2], the lowest and the highest

    def has(self, metric: str) -> bool:
        return self.metrics is None or metric in self.metrics or metric.startswith(OWN)


def _by_value(group: str, values: np.ndarray, metrics: tuple[str, ...] | None = None) -> Grouping:
    distinct, cells = np.unique(values, return_inverse=True)
    return Grouping(group, cells.astype(np.int32), [("ALL", int(value)) for value in distinct], metrics)


def pos_cells(tokens: pd.DataFrame) -> np.ndarray:
    """Return each token's place in `POS_ROWS`, or -1."""
    pos = np.full(len(tokens), -1, np.int32)
    for cell, tags in enumerate(POS_ROWS.values() if "upos" in tokens else ()):
        pos[tokens["upos"].isin(tags).to_numpy()] = cell
    return pos


def groupings(context: Context) -> Iterator[Grouping]:
    tokens, everyone, pos = context.tokens, np.zeros(len(context.tokens), np.int32), pos_cells(context.tokens)
    for group in ("all", "by_type"):
        yield Grouping(group, everyone, [("ALL", None)])
        yield Grouping(group, pos, [(name, None) for name in POS_ROWS])
    bands = np.unique(context.band)
    limits = np.column_stack([bands, BANDS[np.searchsorted(BANDS, bands, "right")] - 1])
    yield _by_value("frequency", context.band)._replace(limits=limits)
    yield _by_value("whole_word", context.whole_word)
    if "upos" in tokens:
        content = np.where(tokens["upos"].isna(), -1, context.is_content_word).astype(np.int32)
        yield Grouping("content_word", content, [("ALL", 0), ("ALL", 1)])
    ahead, behind = context.position, context.position_from_end
    border = np.where(np.minimum(ahead, behind) > _BORDER_TOKENS, INTERIOR, np.where(ahead <= behind, START, END))
    for group, values in {"border": border, "position": ahead, "position_from_end": behind}.items():
        yield _by_value(group, values, _BY_POSITION)
