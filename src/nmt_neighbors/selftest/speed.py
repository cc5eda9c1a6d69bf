"""Speed and memory at the paper's sizes, on random data, and what they mean for the paper preset."""

import gc
import itertools
import resource
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from nmt_neighbors.config.load import load
from nmt_neighbors.search import lists
from nmt_neighbors.search.settings import Settings
from nmt_neighbors.selftest.bench import Bench

_VOCABULARY, _MEDIAN_PIECES, _LONGEST_PIECES = 32_000, 25, 150  # roughly as in WMT15 after BPE
_BATCHES, _ROUNDS = 24, 3  # the first round warms up a GPU
_SECONDS = 12  # after which no further update is started


class Speed(NamedTuple):
    rate: float  # target pieces, or pairs of states, a second
    peak_bytes: int  # of the GPU; on a CPU, the most that the process has held so far


def _peak_bytes(device: str) -> int:
    if device == "cuda":
        return torch.cuda.max_memory_reserved()
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _reset_peak_memory(device: str) -> None:
    gc.collect()  # earlier trainers, which would count towards the peak
    if device == "cuda":
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()


def random_corpus(folder: Path, pairs: int = 40_000) -> Path:
    """Binarised pairs of random pieces, with lengths like those of real sentences."""
    from nmt_neighbors.toolkit.binarize import write_ids

    if not folder.exists():
        folder.mkdir()
        rng = np.random.default_rng(0)
        typical = rng.lognormal(np.log(_MEDIAN_PIECES), 0.55, pairs)
        for language in ("en", "de"):
            (folder / f"dict.{language}.txt").write_text("".join(f"w{piece} 1\n" for piece in range(_VOCABULARY)))
            lengths = np.clip(typical * rng.lognormal(0, 0.12, pairs), 2, _LONGEST_PIECES).astype(int)
            ids = 4 + rng.zipf(1.1, lengths.sum()) % _VOCABULARY  # after fairseq's four special symbols
            sentences = np.split(ids, lengths.cumsum()[:-1])
            write_ids(sentences, _VOCABULARY + 4, folder / f"train.de-en.{language}")
            write_ids(sentences[:100], _VOCABULARY + 4, folder / f"valid.de-en.{language}")
    return folder


def _rate(trainer: Any, batches: Sequence[Any], deadline: float) -> tuple[float, bool]:
    """Target pieces a second, and whether all the batches were done by the deadline."""
    started, done = time.monotonic(), 0
    for batch in batches:
        trainer.train_step(batch)
        done += 1
        if time.monotonic() > deadline:
            break
    trainer.take_loss()  # which waits for the GPU
    return sum(batch.target_pieces for batch in batches[:done]) / (time.monotonic() - started), done == len(batches)


def training(bench: Bench, name: str) -> Speed:
    """Measure the training of one of the paper preset's systems."""
    from nmt_neighbors.train.store import Training
    from nmt_neighbors.train.trainer import Trainer

    _reset_peak_memory(bench.device)
    torch.set_num_threads(bench.threads)
    system = load([{"extends": "paper"}]).systems[name].to_train()
    trainer = Trainer(Training(random_corpus(bench.folder / "random"), "en-de", 1, system, bench.device))
    trainer.begin_epoch(1)
    batches = list(itertools.islice(trainer.batches.endless(0), _BATCHES))
    deadline = time.monotonic() + _SECONDS * (2 if bench.device == "cuda" else 1)
    rates: list[float] = []
    in_time = True
    while in_time and len(rates) < _ROUNDS:
        rate, in_time = _rate(trainer, batches, deadline)
        rates.append(rate)
    if in_time and bench.device == "cuda":  # the largest batch decides the memory
        largest = max(map(trainer.batches.collate, trainer.batches.rows), key=lambda batch: batch.sample.size)
        _rate(trainer, [largest] * 3, deadline=np.inf)
    return Speed(max(rates), _peak_bytes(bench.device))


def _search_seconds(rows: int, device: str) -> float:
    """Time a search on 1,024 dimensions, with half of the states as queries, in types of 50 states."""
    rng = np.random.default_rng(0)
    types = rng.permutation(rows) // 50
    states = rng.standard_normal((rows, 1024), np.float32)
    states += rng.standard_normal((rows // 50, 1024), np.float32)[types]
    started = time.monotonic()
    lists.of_arrays(states, types, Settings(sample=rows // 2), device=device)
    return time.monotonic() - started


def search(bench: Bench) -> Speed:
    """Measure the search at the first size that takes long enough to be timed."""
    _reset_peak_memory(bench.device)
    _search_seconds(2500, bench.device)  # which loads the code
    for rows in (10_000, 40_000, 200_000):
        if (seconds := _search_seconds(rows, bench.device)) > 1.5:
            break
    return Speed(rows * (rows // 2) / seconds, _peak_bytes(bench.device))
