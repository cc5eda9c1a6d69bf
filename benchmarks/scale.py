"""Time and memory of `nmt-neighbors analyze` on bundles up to the paper's size, under a memory limit.

    python benchmarks/scale.py BUNDLE results/NAME --work /tmp/scale

A real bundle is repeated to each size. Each repetition has its own types, so the share of queries stays as it is, and
its own noise. States are widened by a fixed random map, with a little noise in every dimension, and stored as float16.
With --across, a second such bundle with other noise stands for the translation.
The limit is RLIMIT_DATA, which counts all memory but read-only mapped files.
"""

import argparse
import contextlib
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy.stats import ortho_group

from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.files import formats
from nmt_neighbors.search.problem import unit


def enlarge(source: Bundle, size: int, width: int, folder: Path, seed: int = 0) -> None:
    folder.mkdir(parents=True)
    copies, rng = range(-(-size // len(source.tokens))), np.random.default_rng(seed)
    tokens = pd.concat(
        source.tokens.assign(
            sentence=lambda t, n=n: t["sentence"] + n * len(source.trees), token=lambda t, n=n: t["token"] + f"#{n}"
        )
        for n in copies
    )
    ends = np.flatnonzero(np.diff(tokens["sentence"], append=-1)) + 1
    tokens = tokens.iloc[: ends[np.searchsorted(ends, size)]]
    tokens.to_parquet(folder / "tokens.parquet", index=False)
    (folder / "trees.ptb").write_text("".join(f"{tree or '(())'}\n" for tree in source.trees) * len(copies))
    lines = [" ".join(source.words[line]) + "\n" for line in range(len(source.trees))]
    (folder / "words.txt").write_text("".join(lines) * len(copies))
    (folder / "meta.json").write_text('{"format_version": 2}')
    (folder / "vocab.txt").write_text("".join(f"{token}#{n}\n" for n in copies for token in source.vocab))
    np.save(folder / "embeddings.npy", np.tile(source.embeddings, (len(copies), 1)))
    widen = ortho_group.rvs(max(width, source.states.shape[1]), random_state=0).astype(np.float32)
    widen = widen[: source.states.shape[1], :width]
    states = np.lib.format.open_memmap(folder / "states.npy", "w+", np.float16, (len(tokens), width))
    for start in range(0, len(tokens), 8192):
        rows = np.arange(start, min(start + 8192, len(tokens)))
        noise = (rng.random((len(rows), width), np.float32) - 0.5) * (12 / width) ** 0.5 * 0.3  # of length 0.3
        states[rows] = unit(source.states[rows % len(source.states)]).astype(np.float32) @ widen + noise
    states.flush()


def analyze(folder: Path, sample: int, limit_mb: int, more: list[str]) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the peak in MB of resident memory that is not a mapped file."""
    command = [
        Path(sys.executable).with_name("nmt-neighbors"),
        "analyze",
        folder,
        "--lang",
        "en",
        "--out",
        folder / "out",
    ]
    limit, started, peak = limit_mb * 10**6, time.perf_counter(), 0
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    process = subprocess.Popen(
        [*command, *more, "--sample", str(sample)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)),
    )
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            memory = psutil.Process(process.pid).memory_info()
            peak = max(peak, memory.rss - memory.shared)
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"analyze failed with status {process.returncode}")
    return time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path, help="of English text")
    parser.add_argument("results", type=Path, help="the experiment that annotated it")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--sizes", type=int, nargs="+", default=[280_000, 900_000, 2_800_000])
    parser.add_argument("--width", type=int, default=1024)
    parser.add_argument("--sample", type=int, default=20_000)
    parser.add_argument("--limit-mb", type=int, default=4000)
    parser.add_argument("--across", action="store_true")
    options = parser.parse_args()
    annotations = pd.concat(formats.read_table(path)[0] for path in options.results.glob("annotations/en/*"))
    source = read_bundle(options.bundle).with_annotations(annotations)
    for size in options.sizes:
        folder, translation = options.work / str(size) / "source", options.work / str(size) / "translation"
        enlarge(source, size, options.width, folder)
        if options.across:
            enlarge(source, size, options.width, translation, seed=1)
        more = ["--across", str(translation), "--translation-lang", "de"] if options.across else []
        seconds, cpu, peak = analyze(folder, options.sample, options.limit_mb, more)
        print(f"{size:,} x {options.width}: {seconds:.0f} s, {cpu:.0f} CPU s, {peak:.0f} MB", flush=True)
        shutil.rmtree(folder.parent)


if __name__ == "__main__":
    main()
