"""Finding states that repeat an earlier one.

At the embedding layer, or with repeated sentences, a state can occur thousands of times. Ties go to the lower row, so
only the first k + 1 copies can be in a list, and leaving out the rest keeps the ties that a search meets bounded.
"""

import numpy as np
import pandas as pd

from nmt_neighbors.blocks import each, pieces


def _fingerprints(states: np.ndarray, types: np.ndarray) -> np.ndarray:
    """A number for each row that is equal for equal states of one type, and almost never otherwise."""
    row_bytes = states.shape[1] * states.dtype.itemsize
    word = np.dtype(np.uint16 if row_bytes % 4 else np.uint32)
    weights = np.random.default_rng(0).integers(2**64, size=row_bytes // word.itemsize, dtype=np.uint64)

    def weigh(piece: slice) -> np.ndarray:
        words = np.ascontiguousarray(states[piece]).view(word)
        return np.einsum("nd,d->n", words, weights)  # modulo 2 ** 64

    return np.concatenate(each(weigh, pieces(len(states)))) + types.astype(np.uint64)


def count_earlier(states: np.ndarray, types: np.ndarray) -> np.ndarray:
    """For each row, how many earlier rows have the same type and the very same state."""
    _, first_of_group, group = np.unique(_fingerprints(states, types), return_index=True, return_inverse=True)
    first = first_of_group[group]
    suspects = np.flatnonzero(first != np.arange(len(first)))

    def confirm(piece: slice) -> np.ndarray:
        """Compare the rows themselves, since equal fingerprints are no proof."""
        rows = suspects[piece]
        return rows[(states[rows] == states[first[rows]]).all(1) & (types[rows] == types[first[rows]])]

    repeats = np.concatenate([suspects[:0], *each(confirm, pieces(len(suspects)))])
    counts = np.zeros(len(first), np.int32)
    counts[repeats] = pd.Series(repeats).groupby(first[repeats]).cumcount() + 1
    return counts


def candidate_rows(states: np.ndarray, types: np.ndarray, k: int) -> np.ndarray:
    """The rows that can be in a list."""
    return np.flatnonzero(count_earlier(states, types) <= k)
