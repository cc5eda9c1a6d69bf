"""Keeping float64 vectors at a size whose squares can be summed. Narrower floats always are, in float64."""

import numpy as np

SAFE = 1e-120, 1e120


def at_a_safe_scale(vectors: np.ndarray) -> np.ndarray:
    """Scale the states by a power of two, which changes no cosine. The first row decides the factor."""
    if vectors.dtype.kind != "f" or vectors.dtype.itemsize <= 4 or vectors.ndim != 2 or not vectors.size:
        return vectors
    _, exponent = np.frexp(np.abs(vectors[0]).max())
    with np.errstate(over="ignore"):
        scaled = np.ldexp(vectors, -exponent) if abs(exponent) > 200 else vectors
        return scaled.astype(np.float64) if vectors.dtype.itemsize > 8 else scaled  # cosines are computed in float64
