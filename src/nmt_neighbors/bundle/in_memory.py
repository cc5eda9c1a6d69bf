"""A bundle from what a Python program holds: arrays or tensors, lists, dicts and frames."""

import numbers
from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.annotate import trees as bracketed
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.bundle.scale import at_a_safe_scale
from nmt_neighbors.bundle.validate import check_arrays, check_tokens, check_trees, notes_on_columns
from nmt_neighbors.errors import InputError

_ORIGINS = {name: f"`{name}`" for name in ("states", "tokens", "embeddings", "vocab")} | {"meta": "`parts`"}


def _without_torch(value: Any) -> Any:
    """A tensor, or each in a list, as NumPy's. It has no bfloat16, and float32 holds that exactly."""
    if isinstance(value, list | tuple):
        return list(map(_without_torch, value)) if value and hasattr(value[0], "detach") else value
    if not hasattr(value, "detach"):
        return value
    tensor = value.detach().cpu()
    return (tensor.float() if "bfloat16" in str(tensor.dtype) else tensor).numpy()[()]


def _matrix(value: Any, name: str) -> np.ndarray:
    try:
        matrix = np.asarray(_without_torch(value))
    except ValueError as error:
        raise InputError(
            f"`{name}` must be one matrix, with rows of equal length. Concatenate the rows of all sentences"
        ) from error
    return at_a_safe_scale(matrix.astype(np.float32) if matrix.dtype.name == "bfloat16" else matrix)


def _frame(tokens: Any) -> pd.DataFrame:
    try:
        if isinstance(tokens, Mapping):
            return pd.DataFrame({name: _without_torch(column) for name, column in tokens.items()})
        return pd.DataFrame(tokens)
    except (ValueError, TypeError) as error:
        raise InputError(f"`tokens` must be a table with a row for each state: {error}") from error


def _with_vocab(embeddings: np.ndarray, vocab: Any) -> tuple[np.ndarray, list[str]]:
    """A dict gives each type's row, as a tokenizer's `get_vocab()` does."""
    if isinstance(vocab, Set | str):  # a dict's keys too: their order is not that of the ids
        raise InputError("`vocab` must be a list in the order of the embeddings' rows, or a dict from type to row")
    if not isinstance(vocab, Mapping):
        return embeddings, list(map(str, _without_torch(vocab)))
    for token, row in vocab.items():
        if not (isinstance(row, numbers.Integral) and embeddings.ndim and 0 <= int(row) < len(embeddings)):
            raise InputError(f"`vocab` maps {token!r} to {row!r}, which is not a row of `embeddings`")
    ordered = sorted(vocab, key=vocab.__getitem__)
    return embeddings[[vocab[token] for token in ordered]], list(map(str, ordered))


def _whole_numbers(span: Any) -> Any:
    if not isinstance(span, list | tuple | np.ndarray):
        return span
    return [int(end) if isinstance(end, numbers.Integral) else end for end in span]


def _parts(parts: Any) -> Any:
    """Convert NumPy's numbers to Python's, for JSON. `check_arrays` refuses what is no range."""
    if not isinstance(parts, Mapping):
        return parts or {}
    return {str(name): _whole_numbers(span) for name, span in parts.items()}


def _trees(trees: Any, bundle: Bundle) -> list[str | None]:
    """Accept a list of trees, or a dict by sentence number. None and NaN mark a sentence without a tree."""
    if isinstance(trees, Mapping):
        if not all(isinstance(number, numbers.Integral) for number in trees):
            raise InputError("the keys of `trees` must be the numbers in the column `sentence`")
        trees = [trees.get(number) for number in range(bundle.tokens["sentence"].max() + 1)]
    texts = ("" if pd.api.types.is_scalar(tree) and pd.isna(tree) else str(tree) for tree in trees)
    parsed = ((index + 1, bracketed.parse(text, f"`trees[{index}]`")) for index, text in enumerate(texts))
    return list(check_trees(bundle, parsed, "`trees`"))


def of_types(states: Any, tokens: Any, origins: dict[str, str] = _ORIGINS) -> Bundle:
    """All that a search needs. `tokens` has each state's type, or is a table with the column `token`."""
    table = _frame(tokens if isinstance(tokens, pd.DataFrame | Mapping) else {"token": list(_without_torch(tokens))})
    if "token" not in table:
        raise InputError(f"{origins['tokens']} lacks the column token")
    types = table["token"].reset_index(drop=True)
    if types.isna().any():
        raise InputError(f"{origins['tokens']}, row {types.isna().argmax()} (from 0) is missing; give each a string")
    if not types.map(pd.api.types.is_hashable).all():
        raise InputError(f"{origins['tokens']} must be one flat list, with a string or a number for each state")
    bundle = Bundle(_matrix(states, "states"), types.to_frame())
    check_arrays(bundle, origins)
    return bundle


def of_queries(states: Any, tokens: Any) -> Bundle:
    """A lone vector is one query. Without `tokens`, all get a type that no text has."""
    if states is None:
        raise InputError("`query_tokens` are the types of `queries`, so give those too")
    matrix = np.atleast_2d(_matrix(states, "queries"))
    types = [object()] * len(matrix) if tokens is None else [tokens] if isinstance(tokens, str) else tokens
    return of_types(matrix, types, _ORIGINS | {"states": "`queries`", "tokens": "`query_tokens`"})


def whole(states: Any, tokens: Any, embeddings: Any, vocab: Any, trees: Any, parts: Any) -> Bundle:
    if (embeddings is None) != (vocab is None):
        raise InputError("give `embeddings` and `vocab` together")
    table = _frame(tokens)
    meta = {"parts": _parts(parts), "notes": notes_on_columns(table)}
    bundle = Bundle(_matrix(states, "states"), check_tokens(table, "`tokens`"), meta=meta)
    if vocab is not None:
        bundle.embeddings, bundle.vocab = _with_vocab(_matrix(embeddings, "embeddings"), vocab)
    check_arrays(bundle, _ORIGINS)
    if trees is not None:
        bundle.trees = _trees(trees, bundle)
    return bundle
