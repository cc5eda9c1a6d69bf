"""Batches of sentence pairs. A batch is a function of the seed and the step, whatever the number of processes."""

import itertools
import logging
from collections.abc import Iterator
from typing import Any, NamedTuple

import nmt_neighbors.toolkit.compat  # noqa: F401

# isort: split
import numpy as np
import torch
from fairseq.data.data_utils import collate_tokens

from nmt_neighbors.errors import InputError

_LOG = logging.getLogger(__name__)
PAD, EOS = 1, 2  # in every fairseq dictionary
_LONGEST = 1000  # pieces; the models' positions end at 1,024


class Sample(NamedTuple):
    """Pairs as padded ids, longest source first."""

    source: np.ndarray  # [pairs, time], padded on the left
    target: np.ndarray  # [pairs, time], padded on the right

    @property
    def size(self) -> int:
        """In pieces, padding included: about proportional to the memory that a pass takes."""
        return self.source.size + self.target.size

    def split(self, most: float) -> list["Sample"]:
        """Micro-batches of no more than `most` in size, or of one pair."""
        if self.size <= most:
            return [self] if self.size else []
        pairs_each = max(1, int(most * len(self.source) / self.size))
        count = -(-len(self.source) // pairs_each)
        return [
            Sample(source[:, (source != PAD).any(0)], target[:, (target != PAD).any(0)])
            for source, target in zip(*(np.array_split(side, count) for side in self), strict=True)
        ]


class Batch(NamedTuple):
    sample: Sample  # this process's share, which may be empty
    sentences: int  # over all processes
    target_pieces: int  # likewise


def _padded(side: Any, rows: np.ndarray, left: bool) -> np.ndarray:
    sentences = [side[row] for row in rows]
    return collate_tokens(sentences, PAD, left_pad=left).numpy() if sentences else np.zeros((0, 0), np.int64)


class Batches:
    """The pairs of one of fairseq's datasets, grouped by length. `limits` is its config's section `dataset`."""

    def __init__(self, name: str, dataset: Any, limits: Any, seed: int) -> None:
        self._dataset, self._seed = dataset, seed
        longest = min(_LONGEST, limits.max_tokens or _LONGEST)
        order = np.random.RandomState(seed).permutation(len(dataset))
        order = order[np.maximum(dataset.src_sizes, dataset.tgt_sizes)[order] <= longest]
        if not len(order):
            raise InputError(f"every {name} pair has more than {longest} pieces: raise training.batch_tokens")
        if len(order) < len(dataset):
            _LOG.warning("%d %s pairs of over %d pieces are left out", len(dataset) - len(order), name, longest)
        order = order[np.lexsort((dataset.src_sizes[order], dataset.tgt_sizes[order]))]
        self.rows: list[np.ndarray] = list(dataset.batch_by_size(order, limits.max_tokens, limits.batch_size, 1))

    def __len__(self) -> int:
        return len(self.rows)

    def collate(self, rows: np.ndarray, rank: int = 0, world: int = 1) -> Batch:
        own = rows[rank::world]
        # torch's order among equal lengths is the one that fairseq gives, and it decides who gets which dropout.
        own = own[torch.tensor(self._dataset.src_sizes[own], dtype=torch.int64).argsort(descending=True).numpy()]
        sample = Sample(_padded(self._dataset.src, own, left=True), _padded(self._dataset.tgt, own, left=False))
        return Batch(sample, len(rows), int(self._dataset.tgt_sizes[rows].sum()))

    def endless(self, step: int, rank: int = 0, world: int = 1) -> Iterator[Batch]:
        """Yield the batches from `step` on."""
        first_epoch, used = divmod(step, len(self))
        for epoch in itertools.count(first_epoch):
            order = np.random.RandomState([self._seed, epoch]).permutation(len(self))
            for batch in order[used if epoch == first_epoch else 0 :]:
                yield self.collate(self.rows[batch], rank, world)
