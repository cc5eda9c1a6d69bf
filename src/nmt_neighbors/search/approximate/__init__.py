"""The engine `approximate`: a search that tunes itself to a recall, and then measures the recall that it reached."""

import logging
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.search.exact import cpu
from nmt_neighbors.search.int8 import bound
from nmt_neighbors.search.int8.clusters import Clusters, Partition
from nmt_neighbors.search.int8.scan import Space, TopK, space_of
from nmt_neighbors.search.problem import Problem, Solution, by_view
from nmt_neighbors.search.settings import VIEWS

_LOG = logging.getLogger(__name__)
SAMPLE = 1500  # queries for tuning, and as many others for the audit
_FIRST_CLUSTERS = 4
_ADJACENT = (-2, -1, 1, 2)
_SLOPES = (0.0, 0.4, 0.8)
_ALLOWED_MISSES = 0.5  # of those that the target allows; the rest is the margin for a lucky tuning sample


class _Effort(NamedTuple):
    """How many clusters a query scans: more, the further its list ends after the first steps."""

    typical: float
    slope: float
    centre: float
    spread: float

    def factor(self, best: TopK) -> np.ndarray:
        ends = best.floors.astype(np.float64)
        return np.exp(self.slope * np.clip((self.centre - ends) / self.spread, -2, 2))

    def counts(self, best: TopK) -> np.ndarray:
        return np.ceil(self.typical * self.factor(best))

    @property
    def most(self) -> int:
        return max(_FIRST_CLUSTERS, int(self.typical * np.exp(2 * self.slope)) + 1)


def _begin(best: TopK, clusters: Clusters, spellings: Partition, width: int) -> np.ndarray:
    """Offer the likeliest candidates, and return each query's `width` nearest clusters.

    Clusters often part a token from its case variants and from its word's other pieces. Those would be lexical hits,
    so missing them would move the metrics more than missing others.
    """
    probes = clusters.probes(best.queries, width)
    clusters.scan(best, probes[:, :_FIRST_CLUSTERS])
    spellings.scan(best, spellings.label[best.queries.rows][:, None])
    best.compare_rows(best.queries.rows[:, None] + _ADJACENT)
    return probes


def _tune(clusters: Clusters, spellings: Partition, solved: TopK, k: int, target: float) -> tuple[_Effort, float]:
    """The effort that scans the fewest rows for the target recall of the first k ranks, and their share.

    It looks only at the first `SAMPLE` queries of `solved`.
    """
    started = TopK(solved.space, solved.queries.rows[:SAMPLE])
    order = _begin(started, clusters, spellings, clusters.count)
    # For each true neighbour, [queries, views, k]: how many clusters its query must scan to meet it
    truth = solved.rows[:SAMPLE, :, :k]
    labels = clusters.label[truth].reshape(len(order), -1)
    needed = np.take_along_axis(np.argsort(order, axis=1), labels, 1).reshape(truth.shape) + 1.0
    for rank in range(k):
        needed[truth == started.rows[:, :, rank, None]] = 0  # the first steps have met it
    needed[truth < 0] = 0
    ends = started.floors.clip(-1).astype(np.float64)
    scanned = clusters.sizes[order].cumsum(1) / clusters.sizes.sum()  # [queries, clusters]: the share of rows so far

    tried = []
    for slope in _SLOPES if target < 1 else ():
        effort = _Effort(0, slope, ends.mean(), ends.std() + 1e-9)
        scaled = needed / effort.factor(started)[:, None, None]
        typical = np.quantile(scaled, 1 - (1 - target) * _ALLOWED_MISSES, axis=(0, 2), method="higher").max()
        effort = effort._replace(typical=float(typical))
        counts = effort.counts(started).clip(min(_FIRST_CLUSTERS, clusters.count), clusters.count).astype(int)
        tried.append((float(scanned[np.arange(len(order)), counts - 1].mean()), effort))
    share, effort = min(tried, key=itemgetter(0), default=(1.0, _Effort(clusters.count, 0, 0, 1)))
    return effort, share


def _recall(listed: pd.DataFrame, truth: pd.DataFrame, k: int) -> float:
    truth = truth[truth["rank"] < k]
    audited = listed[listed["query"].isin(truth["query"]) & (listed["rank"] < k)]
    return len(truth.merge(audited, on=["query", "neighbor"])) / len(truth) if len(truth) else 1.0


def _search(space: Space, problem: Problem) -> Solution:
    queries, k = problem.queries, min(problem.settings.k, problem.ranks)
    sampled = np.random.RandomState(0).permutation(problem.all_queries)[: 2 * SAMPLE]  # to tune on, and then to audit
    space.use(bound.without_a_tail(space))  # near clusters hold too many near pairs for a head alone to dismiss
    clusters, spellings = Clusters(space), Partition(space, problem.spelling)
    solved = TopK(space, sampled).sweep()
    effort, share = _tune(clusters, spellings, solved, k, problem.settings.recall)
    _LOG.info("scanning about %d of %d clusters, %.1f%% of the rows", effort.typical, clusters.count, 100 * share)

    frames: list[tuple[str, pd.DataFrame]] = []
    probe_bytes = int(6 * effort.most + 8 * effort.typical)
    for chunk in space.query_chunks(np.union1d(queries, sampled[SAMPLE:]), extra_bytes=probe_bytes):
        best = TopK(space, chunk)
        probes = _begin(best, clusters, spellings, effort.most)
        probes[np.arange(probes.shape[1]) >= effort.counts(best)[:, None]] = -1
        clusters.scan(best, probes[:, _FIRST_CLUSTERS:])
        frames += best.sweep(best.unfilled).frames()  # no list is shorter than it need be
        del best, probes

    lists, truth = by_view(frames), dict(solved.frames(slice(SAMPLE, None)))
    recall = {view: _recall(lists[view], truth[view], k) for view in VIEWS}
    if len(queries) < len(problem.all_queries):  # the audited queries of other shards go
        lists = {view: frame[frame["query"].isin(queries)].reset_index(drop=True) for view, frame in lists.items()}
    return Solution(lists, recall)


def solve(problem: Problem) -> Solution:
    """Search approximately. With too few queries to gain anything, the search is exact and has no audit."""
    with space_of(problem) as space:
        if len(problem.all_queries) < 4 * SAMPLE:
            return Solution(cpu.search(space, problem.queries, problem.likely), {})
        return _search(space, problem)
