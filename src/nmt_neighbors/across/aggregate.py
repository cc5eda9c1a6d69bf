"""From lists and links to the rows of across.tsv, with the deviations from which intervals and differences follow."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from nmt_neighbors.across.metrics import Metric
from nmt_neighbors.across.sides import Sides
from nmt_neighbors.blocks import pieces
from nmt_neighbors.metrics.context import POS_ROWS
from nmt_neighbors.metrics.groups import pos_cells
from nmt_neighbors.metrics.halves import SPLITS, Halves, InHalves
from nmt_neighbors.metrics.spread import Spread, half_width
from nmt_neighbors.search.settings import Settings

_QUERIES_AT_ONCE = 4096
_FEW = 10
Row = dict[str, Any]


class _Queries(NamedTuple):
    """Tokens, or sentences by their lines."""

    halves: Halves
    line: np.ndarray
    types: np.ndarray
    pos: np.ndarray  # by query: its place in `POS_ROWS`, or -1


def _with_interval(row: Row, deviations: np.ndarray | None) -> Row:
    if deviations is None:
        return row
    low, high = (np.clip(row["mean"] + sign * half_width(deviations), 0, 1) for sign in (-1, 1))
    return row | {"ci_low": low, "ci_high": high, "deviations": deviations}


def _at_least_wilsons(row: Row) -> Row:
    """Widen the interval of a share with few hits or few misses. With none, it would have no width."""
    hits = round(row["mean"] * row["n"])
    if "ci_low" not in row or min(hits, row["n"] - hits) >= _FEW:
        return row
    low, high = binomtest(hits, row["n"]).proportion_ci(method="wilson")
    return row | {"ci_low": min(low, row["ci_low"]), "ci_high": max(high, row["ci_high"])}


def _rivals(values: np.ndarray, firsts: np.ndarray, own_line: np.ndarray, line: np.ndarray) -> np.ndarray:
    """Return, by query, the one other sentence without which its nearest neighbour would be a hit; or -1."""
    nearest_line = np.repeat(line[firsts], np.diff(firsts, append=len(line)))
    # The first pair of each list that lies in another sentence than the nearest, or a miss past the end
    following = np.minimum.reduceat(np.where(line != nearest_line, np.arange(len(line)), len(line)), firsts)
    is_lost = (values[firsts] == 0) & (np.append(values, 0)[following] == 1) & (line != own_line)[firsts]
    return np.where(is_lost, line[firsts], -1)


class Summary:
    """Holds what is the same for every layer and space."""

    def __init__(self, sides: Sides, settings: Settings) -> None:
        self._k = settings.k
        source_types = sides.source.types
        types = np.concatenate([source_types, source_types.max() + 1 + sides.target.types])  # the band is the source's
        self._tokens = _Queries(
            Halves(sides.sentence, types, settings), sides.sentence, types, pos_cells(sides.source.tokens)
        )
        lines, no_band = np.arange(sides.line_count), Settings(min_count=1, max_count=2 * sides.line_count)
        self._sentences = _Queries(Halves(lines, np.zeros_like(lines), no_band), lines, lines, np.full(len(lines), -1))
        self._sides_of_lines = self._sentences.halves.side(lines)

    def _of_rivals(self, lines: np.ndarray, count: int) -> np.ndarray:
        """Return what hubs add to the deviations of a mean over `count` queries, whose rivals are these `lines`.

        One loss is part of its query's own noise. Only losses to the same rival go together: of n, n(n − 1) pairs.
        """
        losses = np.bincount(lines, minlength=len(self._sides_of_lines))
        effects = -np.sqrt(losses * (losses - 1.0))
        return (effects - effects.mean()) @ (2.0 * self._sides_of_lines - 1) / count

    def of_lists(self, metric: Metric, deep: pd.DataFrame) -> Iterator[Row]:
        """Yield the row of all queries, and one for each part of speech."""
        halves, line, types, pos = self._sentences if metric.lists == "sentences" else self._tokens
        deep = deep[metric.is_counted[deep["query"]]]
        query, neighbor, rank = (deep[column].to_numpy() for column in ("query", "neighbor", "rank"))
        edges = np.append(np.flatnonzero(rank == 0), len(rank))
        queries, means, rivals = query[edges[:-1]], np.empty(len(edges) - 1), np.full(len(edges) - 1, -1)
        cells = {"ALL": np.ones(len(queries), bool)} | {name: pos[queries] == n for n, name in enumerate(POS_ROWS)}
        spreads = {name: Spread(cells=1) for name in cells}
        for block in pieces(len(queries), _QUERIES_AT_ONCE):
            pairs, firsts = slice(edges[block.start], edges[block.stop]), edges[block] - edges[block.start]
            values, listed = metric.values(query[pairs], neighbor[pairs]), rank[pairs] < self._k
            if metric.of_the_nearest:  # in half of the text, it would be found more easily
                means[block], rivals[block] = (
                    values[firsts],
                    _rivals(values, firsts, line[query[pairs]], line[neighbor[pairs]]),
                )
                by_split = values[firsts, None].astype(np.float32).repeat(SPLITS, 1)
            else:
                means[block] = np.add.reduceat(values * listed, firsts) / np.add.reduceat(listed, firsts, dtype=int)
                by_split = halves.lists(query[pairs], neighbor[pairs]).means(values)
            in_halves = InHalves(halves.side(queries[block]), halves.in_band(queries[block]), by_split)
            for name, spread in spreads.items():
                spread.add(cells[name][block] - np.int32(1), in_halves)
        for name, inside in cells.items():
            if count := int(inside.sum()):
                (runs,) = halves.effective_runs(queries[inside], np.zeros(count, int), size=1)
                if not metric.of_the_nearest:  # a word's occurrences nearly all do alike
                    runs = min(runs, count**2 / (np.bincount(types[queries[inside]]).astype(float) ** 2).sum())
                deviations = spreads[name].deviations(0, runs)
                if deviations is not None:
                    deviations += self._of_rivals(rivals[inside & (rivals >= 0)], count)
                chance = pd.Series(metric.chance[queries[inside]]).mean()  # without the NaN
                row = {"metric": metric.name, "pos": name, "n": count, "mean": means[inside].mean(), "chance": chance}
                row = _with_interval(row, deviations)
                yield _at_least_wilsons(row) if metric.of_the_nearest else row

    def of_links(self, terms: pd.DataFrame) -> Row:
        """Return the row of the alignment error. In this ratio of sums, a pair stands for its first-order effect."""
        halves, lines, one_cell = self._sentences.halves, terms.index.to_numpy(), np.zeros(len(terms), np.int32)
        right, random = (terms[name].sum() / terms["size"].sum() for name in ("hits", "random_hits"))
        effects = ((right * terms["size"] - terms["hits"]) / terms["size"].mean()).to_numpy(np.float32)
        spread = Spread(cells=1)
        spread.add(one_cell, InHalves(halves.side(lines), halves.in_band(lines), effects[:, None].repeat(SPLITS, 1)))
        (runs,) = halves.effective_runs(lines, one_cell, size=1)
        row = {"metric": "alignment_error", "pos": "ALL", "n": len(terms), "mean": 1 - right, "chance": 1 - random}
        return _with_interval(row, spread.deviations(0, runs))
