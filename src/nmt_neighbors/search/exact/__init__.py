"""The engine `exact`: the fastest of our exact searches for the device and the size. All give the same lists."""

import numpy as np
import pandas as pd

from nmt_neighbors.search import faiss_flat
from nmt_neighbors.search.problem import Problem, Solution
from nmt_neighbors.search.settings import Settings

_TINY = 10**9  # multiplications: FAISS is done before compiled code has loaded


def _on_the_cpu(problem: Problem, prefers_faiss: bool) -> Solution:
    if prefers_faiss and faiss_flat.is_installed():
        return faiss_flat.solve(problem)
    from nmt_neighbors.search.exact import cpu
    from nmt_neighbors.search.int8.scan import space_of

    with space_of(problem) as space:
        return Solution(cpu.search(space, problem.queries, problem.likely), {})


def solve(problem: Problem) -> Solution:
    if problem.device == "cpu":
        return _on_the_cpu(problem, prefers_faiss=len(problem.all_queries) * problem.states.size < _TINY)
    from nmt_neighbors.search.exact.gpu import search

    lists = search(problem.states, problem.types, problem.queries, problem.ranks, "cuda", None, problem.candidates)
    return Solution(lists, {})


def nearest_rows(vectors: np.ndarray, queries: np.ndarray, k: int) -> pd.DataFrame:
    """Return the exact lists of some rows of a matrix that has no types, such as the embeddings."""
    rows = np.arange(len(vectors))
    problem = Problem(vectors, rows, Settings(k), min(k, len(rows)), queries, queries, candidates=rows, spelling=rows)
    return _on_the_cpu(problem, prefers_faiss=True).lists["all"]
