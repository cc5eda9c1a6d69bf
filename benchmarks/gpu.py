"""The half-precision engine beside a float32 product with top-k, on one card.

python benchmarks/gpu.py BUNDLE
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from nmt_neighbors import bundle
from nmt_neighbors.search import tensor
from nmt_neighbors.search.problem import Settings

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("bundle", type=Path)
parser.add_argument("--device", default="cuda")
options = parser.parse_args()
loaded, settings = bundle.read(options.bundle), Settings()
types = pd.factorize(loaded.tokens["token"])[0]
queries = settings.queries(types)
memory = None if options.device == "cuda" else 10**9
tensor.search(loaded.states, types, queries[:100], settings.k, options.device, memory)  # loads the kernels

started = time.perf_counter()
ours = tensor.search(loaded.states, types, queries, settings.k, options.device, memory)["all"]
middle = time.perf_counter()
vectors = torch.nn.functional.normalize(torch.tensor(loaded.states, dtype=torch.float32, device=options.device))
tiles = torch.tensor(queries, device=options.device).split(max(1, 2**30 // len(vectors)))
theirs = torch.cat([(vectors[tile] @ vectors.T).topk(settings.k + 1).values for tile in tiles]).cpu().numpy()
ended = time.perf_counter()

np.testing.assert_allclose(ours["cosine"], theirs[:, 1:].ravel(), atol=1e-5)
print(torch.cuda.get_device_name() if options.device == "cuda" else options.device)
print(f"ours {middle - started:.2f} s, float32 {ended - middle:.2f} s: {(ended - middle) / (middle - started):.2f}x")
