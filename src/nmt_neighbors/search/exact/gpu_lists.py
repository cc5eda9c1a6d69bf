"""Neighbour lists that are kept and ranked on a GPU."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from nmt_neighbors.search.settings import VIEWS

_ROW_BITS = 32
_LAST_ROW = 2**_ROW_BITS - 1
_EMPTY = -2.0  # the cosine of a place that no neighbour has taken yet


def _pack(cosines: Tensor, rows: Tensor) -> Tensor:
    """One integer for each pair, which is larger for a higher cosine, and in a tie for the lower row.

    The bits of a positive float32, read as an integer, rise with its value.
    """
    magnitude = cosines.abs().view(torch.int32).long()
    return (torch.where(cosines < 0, -magnitude, magnitude) << _ROW_BITS) + (_LAST_ROW - rows)


def _cosines(entries: Tensor) -> Tensor:
    signed = entries >> _ROW_BITS
    return signed.abs().int().view(torch.float32) * signed.sign()


class Lists:
    """The best k rows so far of each query, in both views. No pair may be offered twice."""

    def __init__(self, queries: np.ndarray, k: int, device: str) -> None:
        self.queries, self.k = queries, k
        empty = int(_pack(torch.tensor([_EMPTY]), torch.tensor([0])))
        self._entries = torch.full((len(VIEWS), len(queries), k), empty, device=device)  # best first

    def last_cosines(self, members: Tensor, view: int) -> Tensor:
        """What a candidate must reach to enter the lists of the queries at `members`."""
        return _cosines(self._entries[view, members, -1])

    def offer(self, members: Tensor, views: list[int], member: Tensor, rows: Tensor, cosines: Tensor) -> None:
        """Offer `rows[i]`, at `cosines[i]`, to the query at `members[member[i]]`."""
        everyone = torch.arange(len(members), device=members.device)
        ranks = torch.arange(self.k, device=members.device)
        owners = torch.cat([everyone[:, None].expand(-1, self.k).flatten(), member])
        offered = _pack(cosines, rows)
        for view in views:
            entries, by_merit = torch.cat([self._entries[view, members].flatten(), offered]).sort(descending=True)
            sorted_owners, by_owner = owners[by_merit].sort(stable=True)
            starts = torch.searchsorted(sorted_owners, everyone)
            self._entries[view, members] = entries[by_owner[starts[:, None] + ranks]]

    def frame(self, view: int) -> pd.DataFrame:
        cosines = _cosines(self._entries[view]).cpu().numpy()
        rows = (_LAST_ROW - (self._entries[view] & _LAST_ROW)).cpu().numpy()
        taken = cosines > _EMPTY
        query, rank = np.nonzero(taken)
        columns = {"rank": rank.astype(np.int32), "neighbor": rows[taken], "cosine": cosines[taken]}
        return pd.DataFrame({"query": self.queries[query].astype(np.int64), **columns}, copy=False)
