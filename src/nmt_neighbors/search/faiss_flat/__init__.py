"""The engine `faiss`: FAISS's flat index whatever the size. It is the reference for the others."""

import importlib.util

from nmt_neighbors.errors import InputError
from nmt_neighbors.search.problem import Problem, Solution


def is_installed() -> bool:
    return importlib.util.find_spec("faiss") is not None


def solve(problem: Problem) -> Solution:
    if not is_installed():
        raise InputError("FAISS is not installed: install faiss-cpu, or use the exact search, with the same lists")
    from nmt_neighbors.search.faiss_flat.index import search

    lists = search(problem.states, problem.types, problem.queries, problem.ranks, problem.device, problem.candidates)
    return Solution(lists, {})
