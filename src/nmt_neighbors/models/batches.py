"""Batches of sentences, and the proof that a model's states do not depend on them."""

import itertools
import logging
from collections.abc import Iterator, Sequence

import numpy as np

from nmt_neighbors.errors import InputError
from nmt_neighbors.models.abilities import Batching, Encoder
from nmt_neighbors.models.reading import Reading

_LOG = logging.getLogger(__name__)


def batches(lengths: Sequence[int], max_pieces: int, batching: Batching = "padded") -> Iterator[list[int]]:
    """Group indices, longest first, into batches of at most `max_pieces` when padded. Lengths of 0 are skipped."""
    order = sorted((index for index, length in enumerate(lengths) if length), key=lambda index: -lengths[index])
    for _, group in itertools.groupby(order, lambda index: batching == "padded" or lengths[index]):
        members, start = list(group), 0
        while start < len(members):
            size = 1 if batching == "alone" else max(1, max_pieces // lengths[members[start]])
            yield members[start : start + size]
            start += size


def _agree(one: np.ndarray, other: np.ndarray, tolerance: float) -> bool:
    """Return whether each state differs by no more than this share of its length."""
    return bool((np.linalg.norm(one - other, axis=1) <= tolerance * np.linalg.norm(one, axis=1)).all())


def safe_batching(model: Encoder, readings: list[Reading]) -> Batching:
    """Return the fastest batching under which the shortest, a middling and the longest line keep their own states."""
    ordered = sorted((each for each in readings if each.tokens), key=lambda each: len(each.ids + each.source_ids))
    if not ordered:
        return "padded"
    lines, layers = [ordered[-1], ordered[len(ordered) // 2], ordered[0]], list(range(model.depth + 1))

    def states(batch: list[Reading]) -> list[list[np.ndarray]]:
        """Return the states by line and layer."""
        return [list(own) for own in zip(*model.encode(batch, layers), strict=True)]

    def same(one: list[np.ndarray], other: list[np.ndarray]) -> bool:
        return all(_agree(*pair, model.rounding) for pair in zip(one, other, strict=True))

    alone = [states([line])[0] for line in lines]
    if not all(np.isfinite(layer).all() for line in alone for layer in line):
        raise InputError("the model's states hold NaN or infinity: its weights are damaged, or its `dtype` overflows")
    if not same(alone[0], states(lines[:1])[0]):
        raise InputError("the model gives other states each time that it reads a line, so its neighbours are random")
    if all(map(same, alone, states(lines))):
        return "padded"
    # A line beside its own mirror image. A decoder's pairs would need equal lengths on both sides, and seldom have.
    middling = lines[1]
    mirrored = middling._replace(ids=middling.ids[::-1])
    is_safe = not middling.source_ids and same(alone[1], states([mirrored, middling, mirrored])[1])
    batching: Batching = "of one length" if is_safe else "alone"
    _LOG.warning("this model's states depend on the rest of a padded batch, so its lines are run %s", batching)
    return batching
