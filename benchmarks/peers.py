"""Other libraries' indexes, for benchmarks/search.py. Each is built once, and then tried with rising effort."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import faiss
import numpy as np

Search = Callable[[np.ndarray], np.ndarray]  # from unit queries to [queries, fetched] rows, the best first
Tries = Iterator[tuple[str, Search]]  # each with the name of its settings


def _rows(index: Any, fetch: int, queries: np.ndarray) -> np.ndarray:
    return index.search(queries, fetch)[1]


def _sample(vectors: np.ndarray, count: int) -> np.ndarray:
    return vectors[np.random.default_rng(0).permutation(len(vectors))[:count]]


def flat(vectors: np.ndarray, k: int, most_of_a_type: int) -> Tries:
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    yield "k + 1", partial(_rows, index, k + 1)
    yield "both views", partial(_rows, index, k + most_of_a_type)


def panorama(vectors: np.ndarray, k: int, most_of_a_type: int) -> Tries:
    """Exact. It prunes best on the principal axes, which are not centred here, so that products stay as they are."""
    sample = _sample(vectors, 20_000)
    axes = np.ascontiguousarray(np.linalg.eigh(sample.T @ sample)[1][:, ::-1])
    for levels in (8, 16):
        index = faiss.IndexFlatIPPanorama(vectors.shape[1], levels, 1024)
        index.add(vectors @ axes)
        yield f"{levels} levels, k + 1", lambda queries, index=index: _rows(index, k + 1, queries @ axes)


def fast_scan(vectors: np.ndarray, k: int, most_of_a_type: int) -> Tries:
    """Inverted lists of 4-bit codes, two dimensions each. All that is fetched is rescored exactly."""
    width, lists = vectors.shape[1], int(2 * len(vectors) ** 0.5)
    index = faiss.index_factory(width, f"IVF{lists},PQ{width // 2}x4fs,RFlat", faiss.METRIC_INNER_PRODUCT)
    inverted = faiss.downcast_index(index.base_index)
    inverted.cp.niter, inverted.cp.spherical, inverted.pq.cp.niter = 6, True, 6
    index.train(_sample(vectors, 48 * lists))
    index.add(vectors)
    for probes, fetch in ((16, 128), (64, 512), (96, 2048)):
        inverted.nprobe = probes
        yield f"{probes} lists, {fetch} rescored", partial(_rows, index, fetch)


def scann(vectors: np.ndarray, k: int, most_of_a_type: int) -> Tries:
    """A tree, anisotropic 4-bit codes and exact rescoring, as its authors advise at this size."""
    from scann import scann_ops_pybind

    leaves, threads = int(2 * len(vectors) ** 0.5), faiss.omp_get_max_threads()
    builder = scann_ops_pybind.builder(vectors, k, "dot_product").set_n_training_threads(threads)
    builder = builder.tree(leaves, 64, training_sample_size=48 * leaves, training_iterations=6, spherical=True)
    searcher = builder.score_ah(2, 0.2, training_sample_size=20_000, training_iterations=6).reorder(100).build()
    searcher.set_num_threads(threads)
    for probes, fetch in ((16, 128), (64, 512), (96, 2048)):
        search = partial(searcher.search_batched_parallel, final_num_neighbors=fetch, pre_reorder_num_neighbors=fetch)
        yield (
            f"{probes} leaves, {fetch} rescored",
            lambda queries, p=probes, s=search: s(queries, leaves_to_search=p)[0],
        )


PEERS = {"flat": flat, "panorama": panorama, "fast-scan": fast_scan, "scann": scann}
