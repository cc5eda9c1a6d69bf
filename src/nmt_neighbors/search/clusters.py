"""Clusters of candidates, each scanned as one matrix product for all the queries that are near it."""

from functools import partial

import numpy as np

from nmt_neighbors.search.kernels import Vectors
from nmt_neighbors.search.problem import unit
from nmt_neighbors.search.scan import Race, Space, pieces

_ROUNDS, _SAMPLE_EACH = 6, 48


def count_for(candidates: int) -> int:
    return int(np.clip(2 * candidates**0.5, 1, min(4096, candidates)))


class Clusters:
    """Spherical k-means on a seeded sample."""

    def __init__(self, space: Space) -> None:
        self.space, self.count = space, count_for(len(space.candidates))
        size = max(self.count, min(_SAMPLE_EACH * self.count, 2**26 // space.width))
        sample = space.load(space.sample(size, seed=2)).head
        self._centres = sample[np.random.RandomState(3).permutation(len(sample))[: self.count]]
        for _ in range(_ROUNDS):
            labels = self._nearest(sample)
            members = np.split(
                np.argsort(labels, kind="stable"), np.bincount(labels, minlength=self.count).cumsum()[:-1]
            )
            for cluster, rows in enumerate(members):
                if (total := sample[rows].sum(0)).any():
                    self._centres[cluster] = unit(total)
        del sample
        self.label = np.full(len(space.states), -1, np.int32)
        for block in pieces(len(space.candidates), space.block_rows // 256 * 256):
            self.label[space.candidates[block]] = self._nearest(space.load(space.candidates[block]).head)
        self.sizes = np.bincount(self.label[space.candidates], minlength=self.count)
        self._members = space.candidates[np.argsort(self.label[space.candidates], kind="stable")]
        self._starts = np.concatenate([[0], self.sizes.cumsum()])

    def _nearest(self, vectors: np.ndarray) -> np.ndarray:
        return np.concatenate(
            self.space.each(lambda p: (vectors[p] @ self._centres.T).argmax(1), pieces(len(vectors), 256))
        )

    def probes(self, queries: Vectors, count: int) -> np.ndarray:
        """Each query's nearest clusters in order. In float64, so that its companions in a block change nothing."""
        centres, count = self._centres.astype(np.float64).T, min(count, self.count)

        def nearest(piece: slice) -> np.ndarray:
            distance = -(queries.raw[piece].astype(np.float64) @ centres)
            best = np.argpartition(distance, count - 1, axis=1)[:, :count]
            order = np.lexsort((best, np.take_along_axis(distance, best, 1)))
            return np.take_along_axis(best, order, 1).astype(np.int16)

        return np.concatenate(self.space.each(nearest, pieces(len(queries.raw), 256)))

    def scan(self, race: Race, probes: np.ndarray) -> None:
        """Offer to each query the members of the clusters in its row of `probes`."""
        if not probes.size:
            return

        def invert(own: np.ndarray) -> list[np.ndarray]:
            wanted = probes[own].ravel()
            askers = own.astype(np.int32)[np.argsort(wanted, kind="stable") // probes.shape[1]]
            return np.split(askers, np.bincount(wanted, minlength=self.count).cumsum()[:-1])

        def visit(block: slice, loaded: Vectors, askers: list[np.ndarray]) -> None:
            edges = np.clip(self._starts, block.start, block.stop) - block.start
            for cluster in np.flatnonzero(np.diff(edges)):
                race.compare(
                    askers[cluster].astype(np.int64), loaded, slice(int(edges[cluster]), int(edges[cluster + 1]))
                )

        threads = self.space.threads
        shares = self.space.each(invert, [np.arange(first, len(probes), threads) for first in range(threads)])
        for block in pieces(len(self._members), self.space.block_rows):
            self.space.each(partial(visit, block, self.space.load(self._members[block], race.basis)), shares)
