"""The shape of the space, which decides what a cosine can mean."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.blocks import pieces
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.examples import occurrence
from nmt_neighbors.search.lists import Lists
from nmt_neighbors.search.problem import unit
from nmt_neighbors.search.settings import VIEWS

COLUMNS = "system direction seed layer part space view random_cosine top_1_share top_5_share top_dimensions hubness"
_HUBS = 5
_ROWS_IN_THE_CACHE = 128


def anisotropy(states: np.ndarray) -> dict[str, Any]:
    """The mean cosine over all pairs of different rows, and its largest terms (Timkey and van Schijndel, 2021)."""
    count = len(states)
    sums, squares = np.zeros((2, states.shape[1]))
    for piece in pieces(count, _ROWS_IN_THE_CACHE):
        block = unit(states[piece])
        sums += block.sum(0)
        squares += np.einsum("nd,nd->d", block, block)
    terms = (sums**2 - squares) / max(1, count * (count - 1))  # what each dimension adds to the mean cosine
    described: dict[str, Any] = {"random_cosine": float(terms.sum())}
    if terms.sum() >= 0.01:  # shares of next to nothing mean nothing
        top = np.argsort(-terms, kind="stable")[:5]
        described |= {f"top_{n}_share": float(terms[top[:n]].sum() / terms.sum()) for n in (1, 5)}
        described["top_dimensions"] = " ".join(map(str, top))
    return described


def hubness(context: Context, neighbors: pd.DataFrame) -> dict[str, Any]:
    """The skewness of how many lists each token is in (Radovanović et al., 2010), and the tokens in the most."""
    lists = np.bincount(neighbors["neighbor"].to_numpy(), minlength=len(context.types))
    skewness = float(((lists - lists.mean()) ** 3).mean() / lists.std() ** 3) if lists.std() else None
    hubs = [row for row in np.argsort(-lists, kind="stable")[:_HUBS].tolist() if lists[row]]
    return {
        "hubness": skewness,
        "hubs": [occurrence(context, row) | {"row": row, "lists": int(lists[row])} for row in hubs],
    }


def describe(context: Context, bundle: Bundle, lists: Lists, layer: int | None) -> Iterator[dict[str, Any]]:
    for part, states in bundle.parts.items():
        shared = {"layer": layer, "part": part, "space": bundle.space} | anisotropy(states)
        yield from (shared | {"view": view} | hubness(context, lists[part, view]) for view in VIEWS)


def table(runs: list[dict[str, Any]]) -> pd.DataFrame:
    rows = [run | row for run in runs for row in run["geometry"]]
    kinds = dict.fromkeys(("random_cosine", "top_1_share", "top_5_share", "hubness"), "float64")
    return pd.DataFrame(rows, columns=COLUMNS.split()).astype(kinds | {"seed": "Int64", "layer": "Int64"})
