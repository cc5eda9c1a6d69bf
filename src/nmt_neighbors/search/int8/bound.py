"""Choosing the basis of the codes: how many principal axes the product needs in order to dismiss most pairs."""

import functools
import logging

import numpy as np

from nmt_neighbors.search.int8.codes import LEVELS, Basis
from nmt_neighbors.search.int8.scan import Space, TopK
from nmt_neighbors.search.int8.tile import KERNEL
from nmt_neighbors.search.problem import unit

_LOG = logging.getLogger(__name__)
# A pair that survives costs as much as so many columns of a float32 product: a fixed part, and each column of the tail.
_SURVIVOR_FIXED, _SURVIVOR_COLUMN = 2400, 4


@functools.lru_cache(4)
def _random_rotation(width: int) -> np.ndarray:
    return np.linalg.qr(np.random.RandomState(4).standard_normal((width, width)))[0]


def without_a_tail(space: Space) -> Basis:
    return Basis(space.basis.centre, _random_rotation(space.width).astype(np.float32), space.width)


def choose(space: Space, solved: TopK) -> Basis:
    """The cheapest one. `solved` has exact lists for a sample of the queries."""
    centre, width = space.basis.centre, space.width
    sample = (unit(space.states[space.sample(min(8192, space.block_rows), seed=1)]) - centre).astype(np.float32)
    queries = unit(space.states[solved.queries.rows]) - centre
    needed = solved.floors[:, None] - ((queries + centre) @ centre)[:, None] - sample @ centre  # of the product
    needed -= 2 / LEVELS * np.outer(*(np.linalg.norm(side, axis=1) for side in (queries, sample)))  # the usual slack
    axes = np.linalg.eigh((sample.T @ sample).astype(np.float64))[1][:, ::-1]
    queries, sample = (queries @ axes).astype(np.float32), sample @ axes.astype(np.float32)

    costs = {width: 0.9 * width}  # a gain under a tenth is within the error of this estimate
    shortfall, step = needed.astype(np.float32), max(8, width // 256 * 16)
    for head in range(step, width, step):
        shortfall -= queries[:, head - step : head] @ sample[:, head - step : head].T
        tails = [np.linalg.norm(side[:, head:], axis=1) for side in (queries, sample)]
        surviving = np.count_nonzero(np.outer(*tails) >= shortfall) / shortfall.size
        costs[head] = head + surviving * KERNEL.speed * (_SURVIVOR_FIXED + _SURVIVOR_COLUMN * (width - head))
    head = min(costs, key=costs.__getitem__)
    _LOG.info("the product uses %d of %d columns, with the %s kernel", head, width, KERNEL.name)
    if head == width:
        return without_a_tail(space)
    evened = [part @ _random_rotation(part.shape[1]) for part in (axes[:, :head], axes[:, head:])]
    return Basis(centre, np.hstack(evened).astype(np.float32), head)
