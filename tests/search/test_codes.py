"""The 8-bit bound, and the exact search on it. The last test repeats the others with every kernel that can run here."""

import os
import subprocess
import sys
import tracemalloc

import llvmlite.binding
import numba
import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_neighbors.search.exact import cpu
from nmt_neighbors.search.int8 import bound, codes, kernels, product, scan, tile
from nmt_neighbors.search.int8.clusters import Clusters
from nmt_neighbors.search.problem import unit

KINDS = st.sampled_from(["plain", "ties", "copies", "near", "rogue", "extreme"])
# For each kernel, a processor that has nothing better, and the features that it needs
PROCESSORS = {
    "AVX-512 VNNI": ("cascadelake", "avx2 fma avx512f avx512bw avx512dq avx512vl avx512vnni"),
    "AVX-VNNI": ("haswell", "avx2 fma avxvnni"),
    "AVX-512": ("skylake-avx512", "avx2 fma avx512f avx512bw avx512dq avx512vl"),
    "AVX2": ("haswell", "avx2 fma"),
    "float32": ("generic", ""),
}


def awkward(seed, rows, width, kind):
    rng = np.random.default_rng(seed)
    states = rng.normal(size=(rows, width))
    if kind in ("copies", "near"):
        states = states[rng.integers(0, min(rows, 3), rows)] + (kind == "near") * 1e-4 * states
    if kind in ("ties", "extreme"):  # every code is the largest, so that a sum would overflow if any can
        states = np.sign(states if kind == "ties" else states[:, :1] + 0 * states)
    states[:, 0] += 300 * (kind == "rogue")
    return states.astype(np.float32), rng.integers(0, 4, rows)


def space_with(states, types, k, head_share, is_held=True):
    """Without `head_share` nothing is rotated."""
    space = scan.Space(states, types, k, 100 if is_held else 1e-3, threads=1)
    if head_share:
        space.use(bound.without_a_tail(space)._replace(head=max(1, int(head_share * space.width))))
    return space


@numba.njit
def whole_bounds(head_bounds, vectors):
    rows = range(len(head_bounds))
    return np.array([[kernels.whole_bound(head_bounds[i, j], vectors, i, vectors, j) for j in rows] for i in rows])


@given(st.integers(0, 10**6), st.sampled_from([1, 3, 64, 300]), KINDS, st.sampled_from([0, 0.3, 1]))
def test_the_bound_is_never_below_the_true_cosine(seed, width, kind, head_share):
    states, types = awkward(seed, 70, width, kind)
    vectors = space_with(states, types, 1, head_share).load(np.arange(70))
    needed = unit(states) @ unit(states).T - vectors.numbers[:, codes.OFFSET, None] - product.margin(width) / 2
    of_heads = product.head_bounds(vectors, slice(0, 70), vectors)
    assert (of_heads >= needed).all() and (whole_bounds(of_heads, vectors) >= needed).all()


def test_the_bound_is_tight_even_if_all_states_point_one_way():
    states = (30 + np.random.default_rng(0).normal(size=(200, 256))).astype(np.float32)
    vectors, cosines = space_with(states, np.arange(200), 1, 1).load(np.arange(200)), unit(states) @ unit(states).T
    bounds = product.head_bounds(vectors, slice(0, 200), vectors) + vectors.numbers[:, codes.OFFSET, None]
    assert (bounds - cosines).max() < 0.05 * (1 - cosines.mean())


@given(
    st.integers(0, 10**6), st.integers(1, 140), st.integers(1, 12), KINDS, st.sampled_from([0, 0.3, 1]), st.booleans()
)
def test_the_lists_equal_the_references(seed, rows, k, kind, head_share, is_held):
    states, types = awkward(seed, rows, 16, kind)
    space = space_with(states, types, k, head_share, is_held)
    best, clusters = scan.TopK(space, np.arange(rows)), Clusters(space)
    clusters.scan(best, clusters.probes(best.queries, 2))
    for view, frame in best.sweep().frames():
        expected = [row for query in range(rows) for row, _ in oracle.neighbors(states, types, query, k, view)]
        # A cosine of about 0 has no significant digit, so rounding cannot make ties of such.
        is_clear = frame["cosine"].abs().to_numpy() > 1e-6
        assert frame["neighbor"][is_clear].tolist() == np.array(expected, int)[is_clear].tolist()


@pytest.mark.parametrize("memory_mb", [50, 150])
def test_memory_stays_within_its_budget(memory_mb):
    """Half-precision states must be widened, so holding them counts too. 150 MB hold them, and 50 do not."""
    states = np.random.default_rng(0).standard_normal((60_000, 256), np.float32).astype(np.float16)
    types, queries = np.arange(len(states)), np.arange(9000)
    cpu.search(scan.Space(states[:5000], types, 1, memory_mb, 2, types[:5000]), queries[:5000])  # to compile
    tracemalloc.start()
    cpu.search(scan.Space(states, types, 1, memory_mb, 2, types), queries)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < memory_mb * 1e6


def test_this_is_the_kernel_that_was_asked_for():
    assert tile.KERNEL.name in os.environ.get("EXPECTED_KERNEL", ",".join(PROCESSORS)).split(",")


OTHER_KERNELS = [name for name in PROCESSORS if name != tile.KERNEL.name]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name == "AVX2" else pytest.mark.slow) for name in OTHER_KERNELS]
)
def test_every_other_kernel(name):
    processor, features = PROCESSORS[name]
    if not all(map(llvmlite.binding.get_host_cpu_features().get, features.split())):
        pytest.skip(f"this processor cannot run the {name} kernel")
    narrowed = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": ",".join(f"+{each}" for each in features.split())}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "bound or references or asked"]
    done = subprocess.run(
        command, env=os.environ | narrowed | {"EXPECTED_KERNEL": name}, capture_output=True, text=True
    )
    assert done.returncode == 0 and "4 passed" in done.stdout, done.stdout[-3000:]
