"""The two sides of a parallel text as one model read them, and their states as one matrix."""

from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from nmt_neighbors.blocks import each, pieces
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.bundle.pooling import Pooled
from nmt_neighbors.errors import InputError

SPACES = ("raw", "centered")
_SENTENCES_AT_ONCE = 128


class Sides:
    """Both sides' tokens, numbered as one text in which the source comes first."""

    def __init__(self, source: Bundle, target: Bundle) -> None:
        self.source, self.target = source, target
        self.first_target = len(source.tokens)
        self.tokens = pd.concat([source.tokens["token"], target.tokens["token"]], ignore_index=True)
        self.types = pd.factorize(self.tokens)[0]  # equal for one spelling, in either language
        self.sentence = np.concatenate([side.tokens["sentence"].to_numpy() for side in (source, target)])
        self.lines = [side.tokens["sentence"].unique() for side in (source, target)]  # that have states
        self.paired_lines = np.intersect1d(*self.lines)
        if len(self.paired_lines) < 2:
            raise InputError("fewer than two sentences have states in both languages: use more parallel text")

    @property
    def line_count(self) -> int:
        return max(self.source.line_count, self.target.line_count)

    @cached_property
    def target_text(self) -> np.ndarray:
        """By target sentence with states: a number that is equal for sentences with the same words."""
        return pd.factorize(pd.Series([" ".join(words) for words in self.target.sentences().values()]))[0]

    def asked_lines(self, sample: int | None) -> np.ndarray:
        """Return the source sentences whose translations are looked for. The same sample serves every model."""
        order = np.random.RandomState(2).permutation(self.line_count)
        return np.sort(order[np.isin(order, self.paired_lines)][:sample])


def mean_state(states: np.ndarray) -> np.ndarray:
    sums = each(lambda piece: states[piece].sum(0, dtype=np.float64), pieces(len(states)))
    return np.sum(sums, axis=0) / len(states)


def sentence_means(states: np.ndarray, text: Bundle) -> np.ndarray:
    """Return [sentences with states, dimensions]."""
    starts = np.flatnonzero(np.diff(text.tokens["sentence"].to_numpy(), prepend=-1))
    pooled = Pooled(states, starts, "mean", np.promote_types(states.dtype, np.float32))
    return np.concatenate(each(pooled.__getitem__, pieces(len(starts), _SENTENCES_AT_ONCE)))


class _Stacked:
    """Stands in for matrices that lie one below the other, each less a vector. Index it only by rows."""

    def __init__(self, matrices: list[np.ndarray], centres: list[np.ndarray] | None) -> None:
        self._matrices, self._centres = matrices, centres
        self._starts = np.cumsum([0, *map(len, matrices)])
        self.shape = int(self._starts[-1]), matrices[0].shape[1]
        self.size = self.shape[0] * self.shape[1]
        self.dtype = np.result_type(np.float32, *(matrix.dtype for matrix in matrices))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> np.ndarray:
        rows = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else np.asarray(rows)
        block = np.empty((*rows.shape, self.shape[1]), self.dtype)
        for number, (matrix, start) in enumerate(zip(self._matrices, self._starts, strict=False)):
            if (is_own := (rows >= start) & (rows < start + len(matrix))).any():
                own = matrix[rows[is_own] - start]
                block[is_own] = own - self._centres[number].astype(self.dtype) if self._centres else own
        if not block.any(-1).all():
            raise InputError("a state equals the mean state of its language, so it has no cosine once it is centred")
        return block


def stacked(matrices: list[np.ndarray], centres: list[np.ndarray] | None = None) -> np.ndarray:
    """Return the matrices as one, which is computed as it is read, so that no copy is held."""
    return cast(np.ndarray, _Stacked(matrices, centres))


def in_each_space(matrices: list[np.ndarray], means: list[np.ndarray]) -> dict[str, np.ndarray]:
    return {"raw": stacked(matrices), "centered": stacked(matrices, means)}
