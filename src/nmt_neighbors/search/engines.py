"""The search engines, by the name that the setting `search` takes.

To add one, write a package with the function `solve(problem: Problem) -> Solution` and register it in `ENGINES`. The
config, the command line and tests/search/test_engines.py then know it.
"""

from typing import NamedTuple


class Registration(NamedTuple):
    module: str  # imported only when the engine is used
    exact: bool = True
    gpu_library: str | None = None  # "torch" or "faiss", if the engine can run on a GPU
    holds_all_states: bool = False  # in float32, whatever `memory_mb` says


ENGINES = {
    "exact": Registration("nmt_neighbors.search.exact", gpu_library="torch"),
    "approximate": Registration("nmt_neighbors.search.approximate", exact=False),
    "faiss": Registration("nmt_neighbors.search.faiss_flat", gpu_library="faiss", holds_all_states=True),
}
