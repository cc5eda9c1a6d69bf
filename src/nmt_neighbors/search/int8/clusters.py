"""Clusters of candidates, each scanned as one matrix product for all the queries that are near it."""

import numpy as np

from nmt_neighbors.blocks import pieces
from nmt_neighbors.search.int8 import product
from nmt_neighbors.search.int8.codes import Vectors, compiled
from nmt_neighbors.search.int8.scan import Space, TopK

_ROUNDS, _SAMPLE_EACH = 6, 48
_NUMBER_BITS = 12  # of a cluster's number
_AT_ONCE = 1024  # vectors whose nearness to all the centres is held


def count_for(candidates: int) -> int:
    return int(np.clip(2 * candidates**0.5, 1, min(2**_NUMBER_BITS, candidates)))


@compiled
def _invert(probes: np.ndarray, first: int, step: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Invert the probes of every `step`-th query: return each group's queries, and where each group starts."""
    starts = np.zeros(count + 2, np.int64)
    for query in range(first, len(probes), step):
        for group in probes[query]:
            starts[group + 2] += group >= 0
    starts = starts.cumsum()
    query_ids = np.empty(starts[-1], np.int32)
    for query in range(first, len(probes), step):
        for group in probes[query]:
            if group >= 0:
                query_ids[starts[group + 1]] = query
                starts[group + 1] += 1
    return query_ids, starts[:-1]


@compiled
def _sums(vectors: Vectors, labels: np.ndarray, count: int) -> np.ndarray:
    """Sum each label's unit vectors."""
    sums = np.zeros((count, vectors.raw.shape[1]))
    for place, label in enumerate(labels):
        row, factor = vectors.raw_rows[place], vectors.inverse_length[place]
        for column in range(sums.shape[1]):
            sums[label, column] += vectors.raw[row, column] * factor
    return sums


@compiled
def _sort_keys(nearness: np.ndarray) -> np.ndarray:
    """Return keys that rise with the distance and end in the cluster's number: sorting beats ranking."""
    keys = np.empty(nearness.shape, np.uint32)
    for row in range(len(keys)):
        highest = nearness[row].max()
        factor = np.float32((2 ** (31 - _NUMBER_BITS) - 1) / max(highest - nearness[row].min(), 1e-20))
        for cluster in range(nearness.shape[1]):
            keys[row, cluster] = np.int32((highest - nearness[row, cluster]) * factor) << _NUMBER_BITS | cluster
    return keys


class Partition:
    """The candidates, grouped by a label that every row has."""

    def __init__(self, space: Space, label: np.ndarray, count: int = 0) -> None:
        self.space, self.label, self.count = space, label, count or int(label.max()) + 1
        self.sizes = np.bincount(label[space.candidates], minlength=self.count)
        self._members = space.candidates[np.argsort(label[space.candidates], kind="stable")]
        self._starts = np.concatenate([[0], self.sizes.cumsum()])

    def scan(self, best: TopK, probes: np.ndarray) -> None:
        """Offer to each query the members of the groups in its row of `probes`; -1 is none."""
        if not probes.size:
            return
        space, probes = self.space, np.ascontiguousarray(probes)
        shares = space.each(lambda first: _invert(probes, first, space.threads, self.count), range(space.threads))
        for block in pieces(len(self._members), space.block_rows):
            edges = np.clip(self._starts, block.start, block.stop) - block.start
            best.compare(space.load(self._members[block]), edges, shares)


class Clusters(Partition):
    """Spherical k-means on a seeded sample. A bound stands for the cosine to a centre."""

    def __init__(self, space: Space) -> None:
        self.space, self.count = space, count_for(len(space.candidates))
        sample = space.load(space.sample(max(self.count, min(_SAMPLE_EACH * self.count, 4 * space.block_rows)), seed=2))
        centres = sample.raw[sample.raw_rows[np.random.RandomState(3).permutation(len(sample.rows))[: self.count]]]
        self._set_centres(centres)
        for _ in range(_ROUNDS):
            sums = _sums(sample, self._nearest(sample), self.count)
            centres = np.where(sums.any(1)[:, None], sums, centres)  # a cluster without members stays where it is
            self._set_centres(centres)
        del sample
        label = np.full(len(space.states), -1, np.int32)  # rows that are no candidates stay without
        for block in pieces(len(space.candidates), space.block_rows):
            label[space.candidates[block]] = self._nearest(space.load(space.candidates[block]))
        super().__init__(space, label, self.count)

    def _set_centres(self, centres: np.ndarray) -> None:
        self._centres = self.space.encode(centres)
        self._centres.numbers[:, product.HEAD_SLACK] = 0  # an estimate serves better here than a bound

    def _nearest(self, vectors: Vectors) -> np.ndarray:
        def nearest(piece: slice) -> np.ndarray:
            return product.head_bounds(vectors, piece, self._centres).argmax(1)

        return np.concatenate(self.space.each(nearest, pieces(len(vectors.rows), _AT_ONCE)))

    def probes(self, queries: Vectors, count: int) -> np.ndarray:
        """Each query's nearest clusters in order."""

        def nearest(piece: slice) -> np.ndarray:
            keys = _sort_keys(product.head_bounds(queries, piece, self._centres))
            keys.sort()
            return (keys[:, :count] % 2**_NUMBER_BITS).astype(np.int16)

        return np.concatenate(self.space.each(nearest, pieces(len(queries.rows), _AT_ONCE)))
