"""How many neighbours two systems, seeds or layers share."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.metrics import bootstrap
from nmt_neighbors.search.problem import VIEWS, Settings
from nmt_neighbors.stored import StoredRun

_MAX_QUERIES = 20_000
_COLUMNS = "direction system seed layer other_system other_seed other_layer space view n overlap ci_low ci_high"


def _matrix(neighbors: pd.DataFrame, queries: np.ndarray, k: int) -> np.ndarray:
    rows = np.full((len(queries), k), -1, np.int32)
    rows[np.searchsorted(queries, neighbors["query"]), neighbors["rank"]] = neighbors["neighbor"]
    return rows


def _of_same_tokens(runs: list[StoredRun], settings: Settings) -> Iterator[dict[str, Any]]:
    tokens = runs[0].bundle(runs[0].layers[-1]).tokens
    queries = settings.queries(pd.factorize(tokens["token"])[0])
    queries = np.sort(np.random.RandomState(12).permutation(queries)[:_MAX_QUERIES])
    sentences = tokens["sentence"].to_numpy()[queries]
    resamples = bootstrap.Resamples(sentences)
    pairs = list(itertools.combinations([(index, run.layers[-1]) for index, run in enumerate(runs)], 2))
    for index, run in enumerate(runs):
        pairs += itertools.combinations([(index, layer) for layer in run.layers], 2)
    for space, view in itertools.product(runs[0].neighbors, VIEWS):
        rows = {
            (index, layer): _matrix(runs[index].lists(layer, view, queries, space), queries, settings.k)
            for index, layer in set(itertools.chain(*pairs))
        }
        for left, right in pairs:
            if not (listed := rows[left][:, 0] >= 0).any():
                continue
            ours, theirs = rows[left][listed], rows[right][listed]
            shares = sum((theirs == column[:, None]).any(1) & (column >= 0) for column in ours.T) / (ours >= 0).sum(1)
            row = runs[left[0]].identity | {f"other_{key}": value for key, value in runs[right[0]].identity.items()}
            row |= {"layer": left[1], "other_layer": right[1], "space": space, "view": view, "n": len(shares)}
            ones = np.ones(len(shares))
            if (found := resamples.deviations(sentences[listed], (0 * ones).astype(int), shares, ones)[0]) is not None:
                row["ci_low"], row["ci_high"] = shares.mean() + bootstrap.percentiles(found)
            yield row | {"overlap": shares.mean()}


def table(runs: list[StoredRun], settings: Settings) -> pd.DataFrame:
    """Each pair of a model's layers, and the highest layers of each pair of models that have the very same tokens."""
    groups: dict[tuple[str, int], list[StoredRun]] = {}
    for run in runs:
        tokens = run.bundle(run.layers[-1]).tokens
        places = pd.util.hash_pandas_object(tokens[["sentence", "word_index", "token"]])
        groups.setdefault((run.identity["direction"], int(places.sum())), []).append(run)
    rows = [row for group in groups.values() for row in _of_same_tokens(group, settings)]
    return pd.DataFrame(rows, columns=_COLUMNS.split()).astype({"seed": "Int64", "other_seed": "Int64"})
