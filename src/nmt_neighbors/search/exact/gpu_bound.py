"""States on a GPU: their exact cosines, and an upper bound on those from one half-precision product.

With a centre m, and q' = q - m and c' = c - m for the unit vectors of a query and a candidate,

    cosine = q'.c' + m.c' + m.q

The last term is the same for all of a query's candidates, and is called its offset. Rounding the first costs at most
a fixed share of |q'| |c'|, so states that all point the same way, as those of many models do, are still told apart.
The second term and the allowance for rounding are two more columns of the product.
"""

import warnings

import numpy as np
import torch
from torch import Tensor

from nmt_neighbors.blocks import each, pieces

GROUP = 128  # the number of columns of bounds is a multiple of this
_NEVER = -1000.0  # the bound of a padding column: below every floor

warnings.filterwarnings("ignore", "The given NumPy array is not writable")  # the states are only read


def columns_for(width: int) -> int:
    """Return the width of the product's factors: the states' and two more, rounded up for the fast kernels."""
    return -(-(width + 2) // 64) * 64


class DeviceStates:
    """Some rows of the states on the GPU, as they are stored. A row's index among them is its place."""

    def __init__(self, states: np.ndarray, rows: np.ndarray, device: str) -> None:
        self._device = device
        self.rows = self.on_device(rows)
        stored_as = np.dtype(f"float{min(64, 8 * states.dtype.itemsize)}")
        self._raw = torch.empty((len(rows), states.shape[1]), dtype=getattr(torch, stored_as.name), device=device)

        def read(which: slice | np.ndarray) -> Tensor:
            """A slice of a mapped file is not copied, so it goes straight from the file to the GPU."""
            return torch.from_numpy(np.ascontiguousarray(states[which], stored_as))

        def load(piece: slice) -> None:
            wanted = rows[piece]
            span = slice(int(wanted[0]), int(wanted[-1]) + 1)
            if span.stop - span.start == len(wanted):
                self._raw[piece].copy_(read(span))
            elif span.stop - span.start < 2 * len(wanted):  # the GPU picks rows much faster than the host
                self._raw[piece].copy_(read(span).to(device)[self.rows[piece] - span.start])
            else:
                self._raw[piece].copy_(read(wanted))

        each(load, pieces(len(rows)))

    @property
    def width(self) -> int:
        return self._raw.size(1)

    def on_device(self, numbers: np.ndarray) -> Tensor:
        return torch.tensor(numbers, dtype=torch.int64, device=self._device)

    def places(self, rows: np.ndarray) -> Tensor:
        return torch.searchsorted(self.rows, self.on_device(rows))

    def unit(self, places: Tensor) -> Tensor:
        """Return unit vectors in float64."""
        vectors = self._raw[places].double()
        return vectors / vectors.norm(dim=1, keepdim=True)

    def cosines(self, first: Tensor, second: Tensor, at_once: int) -> Tensor:
        """Return the pairs' cosines, computed in float64 and rounded to float32, as in every engine."""
        cosines = torch.empty(len(first), device=self._device)
        for piece in pieces(len(first), at_once):
            left, right = self._raw[first[piece]].double(), self._raw[second[piece]].double()
            lengths = left.norm(dim=1) * right.norm(dim=1)
            cosines[piece] = left.mul_(right).sum(1) / lengths
        return cosines


class Bound:
    """The bounds for the candidates at `places`, in that order, followed by at least one padding column."""

    def __init__(self, held: DeviceStates, places: Tensor, at_once: int) -> None:
        self._held, width = held, held.width
        self._centre = held.unit(places[:: len(places) // min(at_once, 4096) + 1]).mean(0)
        # Each factor is rounded to 11 bits, and the sum is kept in float32, perhaps truncated.
        share = 1.05 * (2 * 2.0**-11 + width * 2.0**-22)
        # Numbers below half precision's normal range lose up to 2 ** -25 each, and a cosine is rounded to float32.
        self._least_margin = (width + 2) ** 0.5 * 2.0**-23 + 2.0**-21

        self.columns = (len(places) // GROUP + 1) * GROUP
        self._factor = torch.zeros((self.columns, columns_for(width)), dtype=torch.float16, device=places.device)
        self._factor[len(places) :, width] = _NEVER
        for piece in pieces(len(places), at_once):
            centred = held.unit(places[piece]) - self._centre
            along_centre = (centred * self._centre).sum(1)
            self._factor[piece, :width] = centred
            self._factor[piece, width] = along_centre + share * along_centre.abs()
            self._factor[piece, width + 1] = share * centred.norm(dim=1)

    def of(self, query_places: Tensor) -> tuple[Tensor, Tensor]:
        """The bounds [queries, columns], each less its query's offset, and the offsets [queries]."""
        width, unit = self._held.width, self._held.unit(query_places)
        centred = unit - self._centre
        factor = self._factor.new_zeros((len(unit), self._factor.size(1)))
        factor[:, :width] = centred
        factor[:, width] = 1
        factor[:, width + 1] = centred.norm(dim=1)
        return factor @ self._factor.T, (unit * self._centre).sum(1)

    def floor(self, cosines: Tensor, offsets: Tensor) -> Tensor:
        """A pair with at least this cosine has at least this bound, although the bound was rounded to 11 bits."""
        exact = cosines - offsets
        return (exact - exact.abs() * 2.0**-10 - self._least_margin).float()
