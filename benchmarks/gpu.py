"""The GPU search of one bundle: as a whole process, and beside a float32 product with top-k, which also checks it.

python benchmarks/gpu.py BUNDLE
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.search.settings import VIEWS, Settings

SAMPLE = 4096  # queries for the float32 search, whose time is scaled to all


def float32_search(loaded: Bundle, types: np.ndarray, sample: np.ndarray) -> tuple[dict, float]:
    """Each view's cosines [queries, k], and the seconds that the view `all` took with the states on the GPU."""
    blocks = np.array_split(loaded.states, len(loaded.states) // 65536 + 1)
    vectors = torch.cat([torch.nn.functional.normalize(torch.tensor(block).cuda().float()) for block in blocks])
    on_device, cosines, seconds = torch.tensor(types).cuda(), {view: [] for view in VIEWS}, 0.0
    for tile in torch.tensor(sample).cuda().split(max(1, 2**30 // len(vectors))):
        torch.cuda.synchronize()
        started = time.perf_counter()
        products = vectors[tile] @ vectors.T
        cosines["all"].append(products.topk(Settings.k + 1).values[:, 1:].cpu())
        seconds += time.perf_counter() - started
        products.masked_fill_(on_device[tile, None] == on_device, -2)
        cosines["other"].append(products.topk(Settings.k).values.cpu())
    return {view: torch.cat(parts).numpy() for view, parts in cosines.items()}, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as out:
        command = [Path(sys.executable).with_name("nmt-neighbors"), "neighbors", options.bundle, "--out", out]
        started = time.perf_counter()
        subprocess.run([*command, "--device", "gpu"], check=True)
        whole = time.perf_counter() - started
        lists = {view: pd.read_parquet(f"{out}/neighbors.{view}.parquet") for view in VIEWS}

    loaded = read_bundle(options.bundle)
    types = pd.factorize(loaded.tokens["token"])[0]
    queries, sample = Settings().queries(types), Settings(sample=SAMPLE).queries(types)
    expected, seconds = float32_search(loaded, types, sample)
    for view, frame in lists.items():
        np.testing.assert_allclose(frame["cosine"][frame["query"].isin(sample)], expected[view].ravel(), atol=1e-5)
    scaled = (
        seconds * len(queries) / len(sample) * sum(part.size for part in loaded.parts.values()) / loaded.states.size
    )
    print(
        f"{torch.cuda.get_device_name()}: {loaded.states.shape}, {len(queries):,} queries, parts {list(loaded.parts)}"
    )
    print(f"ours {whole:.1f} s in all; float32, one view, {scaled:.0f} s on the GPU: {scaled / whole:.1f} times")


if __name__ == "__main__":
    main()
