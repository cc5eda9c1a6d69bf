"""Which words of two languages share a synset, and how many would by chance."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from nmt_neighbors.metrics.context import Context, PairSet


def _incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)


def _concepts_of_entries(context: Context, table: pd.DataFrame, names: pd.Index) -> tuple[np.ndarray, csr_array]:
    """Return each token's entry, which is its word together with its lemma, and the matrix [entries, concepts]."""
    entries, of_token = np.unique(context.keys, axis=1, return_inverse=True)
    keys = context.key_names.get_indexer(table["key"])
    concepts = names.get_indexer(table["concept"])
    of_key = _incidence(keys[keys >= 0], concepts[keys >= 0], (len(context.key_names), len(names)))
    return of_token.ravel(), of_key[entries[0]] + of_key[entries[1]]


class Concepts:
    """Each table has the columns `key` and `concept`, from one language's wordnet."""

    def __init__(self, source: Context, target: Context, tables: list[pd.DataFrame]) -> None:
        self._source, self._target = source, target
        names = pd.Index(pd.concat(tables)["concept"].unique())
        self._ours, our_concepts = _concepts_of_entries(source, tables[0], names)
        self._theirs, their_concepts = _concepts_of_entries(target, tables[1], names)
        self._sharing = (our_concepts @ their_concepts.T).sign()  # [source entries, target entries]
        self._pairs = PairSet(*self._sharing.nonzero())
        self.exist = self._sharing.nnz > 0
        self.has_tags = "upos" in source.tokens and "upos" in target.tokens
        self.is_counted = our_concepts.sum(1)[self._ours] > 0  # by source token
        if "upos" in source.tokens:
            self.is_counted &= source.is_content_word

    def are_shared(self, source_rows: np.ndarray, target_rows: np.ndarray) -> np.ndarray:
        return self._pairs.holds(self._ours[source_rows], self._theirs[target_rows])

    def chance(self) -> np.ndarray:
        """Return, by source token, the share among the target tokens of its tag and frequency class; NaN if none."""
        sides = self._source, self._target
        classes = pd.concat(
            pd.DataFrame({"band": side.band, "tag": side.merged_tags if self.has_tags else ""}) for side in sides
        )
        strata = classes.groupby(["band", "tag"], dropna=False).ngroup().to_numpy()
        ours, theirs = np.split(strata, [len(self._ours)])
        counts = _incidence(self._theirs, theirs, (self._sharing.shape[1], strata.max() + 1))
        with np.errstate(invalid="ignore"):
            return (self._sharing @ counts).toarray()[self._ours, ours] / counts.sum(0)[ours]
