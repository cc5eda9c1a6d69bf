"""Our search engines beside other libraries, on the same cores, with every build counted.

    python benchmarks/search.py BUNDLE --out DIR     # DIR keeps both engines' lists, for benchmarks/metrics.py
    python benchmarks/search.py BUNDLE --only flat exact approximate --avx2

Ours run as `nmt-neighbors neighbors`, a whole process on all the queries. A peer is timed in memory on a sample of the
queries, and scaled. Recall is measured on that sample. ScaNN needs `pip install scann`.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import pandas as pd
from peers import PEERS
from threadpoolctl import threadpool_limits

import nmt_neighbors
from nmt_neighbors.blocks import thread_count
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.search.faiss_flat import index as flat
from nmt_neighbors.search.int8 import scan
from nmt_neighbors.search.int8.tile import KERNEL
from nmt_neighbors.search.problem import unit
from nmt_neighbors.search.settings import VIEWS, Settings

SETTINGS = Settings()
OURS = ["exact", "approximate"]
HELD_TO_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "OPENBLAS_CORETYPE": "Haswell",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "FAISS_SIMD_LEVEL": "AVX2",
    "FAISS_OPT_LEVEL": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
_SLOW_PEERS_SAMPLE = 512  # they take one query at a time, so a small sample scales


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def bare_speed(width: int) -> float:
    """Operations a second of our kernel on all cores, with floors that no pair reaches."""
    states = np.random.default_rng(0).standard_normal((16384, width), np.float32)
    with threadpool_limits(1):
        best = scan.TopK(scan.Space(states, np.arange(len(states)), 1, 2000, thread_count()), np.arange(len(states)))
        best.cosines[:] = 2
        return 2 * len(states) ** 2 * width / min(timed(best.sweep)[1] for _ in range(4))


class Table:
    def __init__(self, folder: Path, sample_size: int) -> None:
        bundle = read_bundle(folder)
        self.folder, self.states, self.types = folder, bundle.states, bundle.types
        self.queries = SETTINGS.queries(self.types)
        self.sample = np.random.default_rng(7).permutation(self.queries)[:sample_size]
        self.truth = flat.search(self.states, self.types, np.sort(self.sample[: _SLOW_PEERS_SAMPLE * 2]), SETTINGS.k)
        self.flat_seconds = np.nan
        rows, width = self.states.shape
        processor = re.findall("model name\t: (.*)", Path("/proc/cpuinfo").read_text())[0]
        print(f"{rows:,} x {width} states, {len(self.queries):,} queries; {thread_count()} cores of {processor}")
        self.bare = bare_speed(width)
        print(f"The bare {KERNEL.name} product: {self.bare / 1e9:.0f} x 10^9 operations a second")

    def add(self, name: str, seconds: float, lists: dict[str, pd.DataFrame], asked: np.ndarray) -> None:
        self.flat_seconds = seconds if name == "flat, k + 1" else self.flat_seconds
        cells = [f"{name:40} {seconds:7.1f} s", f"{self.flat_seconds / seconds:5.2f} x flat"]
        for view in VIEWS:
            truth = self.truth[view][self.truth[view]["query"].isin(asked)]
            cells.append(f"recall {view} {len(truth.merge(lists[view], on=['query', 'neighbor'])) / len(truth):.4f}")
        print(*cells, sep=" | ", flush=True)

    def _lists(self, asked: np.ndarray, rows: np.ndarray) -> dict[str, pd.DataFrame]:
        """Each view's first k of what a peer fetched."""
        rows = rows.astype(np.int64)
        allowed = {"all": rows != asked[:, None], "other": self.types[rows] != self.types[asked, None]}
        places = {view: np.nonzero(mask & (mask.cumsum(1) <= SETTINGS.k)) for view, mask in allowed.items()}
        return {view: pd.DataFrame({"query": asked[at[0]], "neighbor": rows[at]}) for view, at in places.items()}

    def peer(self, name: str) -> None:
        vectors = np.array(self.states, np.float32)
        _, build = timed(partial(faiss.normalize_L2, vectors))
        asked = self.sample[:_SLOW_PEERS_SAMPLE] if name == "panorama" else self.sample
        tries = PEERS[name](vectors, SETTINGS.k, SETTINGS.max_count)
        tried, building = timed(partial(next, tries))
        while tried:
            settings, search = tried
            rows, seconds = timed(partial(search, unit(self.states[asked]).astype(np.float32)))
            total = build + building + seconds * len(self.queries) / len(asked)
            self.add(f"{name}, {settings}", total, self._lists(asked, rows), asked)
            tried = next(tries, None)

    def ours(self, name: str, out: Path) -> None:
        """Only the full states are searched, as by the peers."""
        with tempfile.TemporaryDirectory() as folder:
            for path in (*self.folder.glob("tokens.*"), self.folder / "states.npy", *self.folder.glob("words.txt")):
                (Path(folder) / path.name).symlink_to(path.resolve())
            (Path(folder) / "meta.json").write_text('{"format_version": 2}')
            command = [Path(sys.executable).with_name("nmt-neighbors"), "neighbors", folder, "--search", name]
            run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
            warm_up(name)
            _, seconds = timed(partial(run, [*command, "--out", out / name]))
        lists = {view: pd.read_parquet(out / name / f"neighbors.{view}.parquet") for view in VIEWS}
        self.add(name, seconds, lists, self.sample)
        if name == "exact":
            product_seconds = 2 * len(self.queries) * self.states.size / self.bare
            print(f"  that is {product_seconds / seconds:.2f} of the speed of the bare product over all dimensions")
            for view, truth in self.truth.items():
                assert len(truth.merge(lists[view], on=["query", "rank", "neighbor"])) == len(truth), view


def warm_up(name: str) -> None:
    """The kernels are compiled once after an install, which is not what is timed."""
    states = np.random.default_rng(0).standard_normal((8000, 32), np.float32)
    nmt_neighbors.neighbors(states, np.arange(len(states)) // 20, search=name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--only", nargs="+", default=[*PEERS, *OURS], choices=[*PEERS, *OURS])
    parser.add_argument("--sample", type=int, default=4096, help="queries for the peers; FAISS's block is 4,096")
    parser.add_argument("--avx2", action="store_true", help="hold every library to AVX2")
    options = parser.parse_args()
    if options.avx2 and not HELD_TO_AVX2.items() <= os.environ.items():  # they read these when they are imported
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | HELD_TO_AVX2)
    table = Table(options.bundle, options.sample)
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            if name in OURS:
                table.ours(name, options.out or Path(scratch))
            else:
                table.peer(name)


if __name__ == "__main__":
    main()
