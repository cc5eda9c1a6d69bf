"""A user's function of a frame of pairs, as a metric like the built-in ones."""

from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.errors import InputError
from nmt_neighbors.metrics import frames
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.families import BUILT_IN, FAMILIES, concentration
from nmt_neighbors.metrics.groups import OWN
from nmt_neighbors.metrics.own_file import Function
from nmt_neighbors.metrics.pairs import CosinesNeeded, Pairs, Values

_PAIRS_AT_ONCE = 50_000


def _numbers(result: Any, index: pd.Index, name: str) -> np.ndarray:
    if isinstance(result, pd.Series) and not result.index.equals(index) and result.index.sort_values().equals(index):
        result = result.reindex(index)  # it was sorted or grouped on the way
    is_list = isinstance(result, list | tuple) or getattr(result, "ndim", 0) == 1
    if not is_list or len(result) != len(index):
        returned = f"{len(result)} values" if is_list else f"a {type(result).__name__}"
        raise InputError(
            f"the metric {name} returned {returned} for {len(index)} pairs: return a number for each, and NaN to "
            "leave one out"
        )
    values = pd.Series(result).reset_index(drop=True)
    values = values.astype(object) if isinstance(values.dtype, pd.CategoricalDtype) else values
    kind = pd.api.types.infer_dtype(values, skipna=True)
    if kind not in ("floating", "integer", "boolean", "mixed-integer-float", "empty"):
        raise InputError(f"the metric {name} returned values of the kind {kind}: return numbers or truth values")
    numbers = values.to_numpy(np.float64, na_value=np.nan)
    if (np.abs(numbers) > 1e30).any():
        raise InputError(f"the metric {name} returned infinity, or a number past 1e30: return NaN to leave a pair out")
    return numbers


class Own:
    """A family of one metric, for one run. Its name starts with `OWN` until it is written."""

    def __init__(self, name: str, function: Function) -> None:
        if not callable(function):
            raise InputError(f"a metric is a function of a frame of pairs, not a {type(function).__name__}")
        self._name, self._function = name, function
        self._tokens: frames.Tokens | None = None

    def _frame(self, context: Context, pairs: Pairs) -> pd.DataFrame:
        self._tokens = self._tokens or frames.Tokens(context, BUILT_IN)
        lists = {"query": pairs.query, "rank": pairs.rank, "neighbor": pairs.neighbor}
        lists |= {"cosine": pairs.cosine} if pairs.has_cosines else {}
        families = (family for family in FAMILIES if pairs.has_cosines or family is not concentration)
        metrics = {name: values for family in families for name, values in family(context, pairs)}
        frame = frames.of_pairs(
            {name: values.copy() for name, values in lists.items()}, self._tokens, self._tokens, metrics
        )
        # As plain text, any two columns can be compared.
        return frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))

    def _of_block(self, context: Context, pairs: Pairs) -> np.ndarray:
        frame = self._frame(context, pairs)
        try:
            result = self._function(frame)
        except Exception as error:
            if pairs.has_cosines:
                raise
            raise CosinesNeeded from error  # if it has another cause, it will come again
        return _numbers(result, pd.RangeIndex(len(pairs.query)), self._name)

    def __call__(self, context: Context, pairs: Pairs) -> Values:
        edges = np.flatnonzero(np.diff(pairs.query, prepend=-1, append=-1))  # no query's list is parted
        edges = np.unique(edges[np.searchsorted(edges, [*range(0, edges[-1], _PAIRS_AT_ONCE), edges[-1]])])
        blocks = [self._of_block(context, pairs[start:end]) for start, end in zip(edges[:-1], edges[1:], strict=True)]
        yield OWN + self._name, np.concatenate([np.empty(0), *blocks])
