"""States as 8-bit codes, from which an upper bound on any cosine follows.

With a centre m, and q' and c' for a query's and a candidate's unit vectors less m,

    cosine = q'.c' + m.c' + m.q

The second term is the candidate's *bias*, and the third the query's *offset*. q' and c' are rotated, so that no
coordinate stands out, and cut into a head and a tail. Each is rounded to whole numbers at its own scale. By
Cauchy-Schwarz, rounding changes a product by at most E N' + N E', where E is the length of a vector's rounding error
and N its own length, and leaving out the tails changes it by at most T T'. For any r > 0, the same inequality again
makes the sum of all three at most the product of the two vectors' *slacks*, sqrt(E² / r + r N² + T²).
"""

from typing import NamedTuple

import numba
import numpy as np

from nmt_neighbors.search.int8.tile import KERNEL, STEP

_OPTIONS = {"nogil": True, "cache": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
compiled = numba.njit(**_OPTIONS)
# For what runs once a pair and makes no array. Counting references to its arguments would cost more than its work.
inner = numba.njit(**_OPTIONS, _nrt=False, forceinline=True)
LEVELS = KERNEL.levels
ZERO = LEVELS + 1  # a head's code is stored with this added, since one factor of the processor's product is unsigned
_USUAL_ERROR = 1 / LEVELS  # r above. The slack is least where it equals E / N
# The columns of `Vectors.numbers`. The head's slack allows for the tail too; the whole's only for rounding.
HEAD_SCALE, HEAD_SLACK, TAIL_SCALE, WHOLE_SLACK, BIAS, OFFSET = range(6)
PIECE = 512  # rows that are rotated at once; always so many, so that a code does not depend on its companions


class Basis(NamedTuple):
    centre: np.ndarray  # float64
    axes: np.ndarray | None  # orthonormal columns in float32, the head's first; None for no rotation
    head: int  # how many coordinates the product takes


class Vectors(NamedTuple):
    """Some rows of the states, ready to be compared."""

    rows: np.ndarray
    types: np.ndarray
    raw: np.ndarray  # states as they are stored, which may be more than these
    raw_rows: np.ndarray  # where each of these is in `raw`
    inverse_length: np.ndarray  # in float64
    head: np.ndarray  # uint8 [n, a multiple of STEP]
    tail: np.ndarray  # int8
    numbers: np.ndarray  # float32 [n, 6]

    def take(self, places: np.ndarray) -> "Vectors":
        return Vectors(*(self.raw if name == "raw" else some[places] for name, some in self._asdict().items()))


@inner
def wide_dot(left: np.ndarray, i: int, right: np.ndarray, j: int) -> float:
    total = 0.0
    for column in range(left.shape[1]):
        total += np.float64(left[i, column]) * np.float64(right[j, column])
    return total


@compiled
def _centre(vectors: Vectors, first: int, last: int, centre: np.ndarray, centred: np.ndarray) -> None:
    """Subtract the centre in float64, so that states that all point one way keep their differences."""
    raw, square = vectors.raw, (centre * centre).sum()
    for place in range(first, last):
        row = vectors.raw_rows[place]
        factor, bias = 1 / np.sqrt(wide_dot(raw, row, raw, row)), 0.0
        for column in range(len(centre)):
            coordinate = raw[row, column] * factor - centre[column]
            centred[place - first, column] = coordinate
            bias += coordinate * centre[column]
        vectors.inverse_length[place] = factor
        vectors.numbers[place, BIAS], vectors.numbers[place, OFFSET] = bias, bias + square


@compiled
def _round(coordinates: np.ndarray, codes: np.ndarray, zero: int) -> tuple[np.float32, np.float32, np.float32]:
    """Returns the scale, the squared length and the squared error."""
    as_bits, largest = coordinates.view(np.int32), np.int32(0)
    for column in range(len(coordinates)):  # sizes are ordered as their bits are, and integers' maxima are vectorised
        largest = max(largest, np.int32(as_bits[column] & 0x7FFFFFFF))
    scale = np.float32(np.maximum(np.int32(largest).view(np.float32), 1e-20) / LEVELS)
    factor, square, error = np.float32(1) / scale, np.float32(0), np.float32(0)
    for column in range(len(coordinates)):
        code = np.rint(coordinates[column] * factor)
        codes[column] = np.int32(code) + np.int32(zero)
        missed = coordinates[column] - code * scale
        square += coordinates[column] * coordinates[column]
        error += missed * missed
    return scale, square, error


@inner
def _slack_square(square: float, error: float, width: int) -> float:
    length = np.sqrt(square)
    missed = np.sqrt(error) + length * 4 * (width + 16) * 2.0**-24  # with float32's errors, in the rotation too
    return missed**2 / _USUAL_ERROR + _USUAL_ERROR * (length + missed) ** 2  # a code can be longer than its vector


@compiled
def _quantize(vectors: Vectors, first: int, last: int, rotated: np.ndarray, head: int) -> None:
    width, numbers = rotated.shape[1], vectors.numbers
    for place in range(first, last):
        head_scale, head_square, head_error = _round(rotated[place - first, :head], vectors.head[place], ZERO)
        tail_scale, tail_square, tail_error = _round(rotated[place - first, head:], vectors.tail[place], 0)
        whole = _slack_square(head_square + tail_square, head_error + tail_error, width)
        numbers[place, HEAD_SCALE], numbers[place, TAIL_SCALE] = head_scale, tail_scale
        numbers[place, HEAD_SLACK], numbers[place, WHOLE_SLACK] = np.sqrt(whole + tail_square), np.sqrt(whole)


def blank(rows: np.ndarray, types: np.ndarray, raw: np.ndarray, raw_rows: np.ndarray, basis: Basis) -> Vectors:
    """Return empty vectors for `encode` to fill."""
    count, unwritable = len(rows), raw.view()
    unwritable.flags.writeable = False  # as a mapped file is, so that the kernels are compiled only once
    head = np.full((count, -(-basis.head // STEP) * STEP), ZERO, np.uint8)
    tail = np.empty((count, raw.shape[1] - basis.head), np.int8)
    return Vectors(rows, types, unwritable, raw_rows, np.empty(count), head, tail, np.empty((count, 6), np.float32))


def encode(vectors: Vectors, piece: slice, basis: Basis) -> None:
    """Encode at most `PIECE` rows."""
    centred = np.zeros((PIECE, len(basis.centre)), np.float32)
    _centre(vectors, piece.start, piece.stop, basis.centre, centred)
    _quantize(vectors, piece.start, piece.stop, centred if basis.axes is None else centred @ basis.axes, basis.head)
