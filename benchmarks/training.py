"""Training speed at the paper's sizes: our update beside fairseq's own, on the same model and batches.

python benchmarks/training.py --device cuda

The data are random pieces with the lengths of real sentences, as in `nmt-neighbors selftest`. Ours is timed in its
first stretch of updates, when most shapes are new and have to be recorded, and in a later one.
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import torch

from nmt_neighbors.config.load import load
from nmt_neighbors.selftest.speed import random_corpus
from nmt_neighbors.train.store import Training
from nmt_neighbors.train.trainer import Trainer, uses_mixed_precision


def ours(training: Training, updates: int, stretches: int) -> list[float]:
    """Target pieces a second in each stretch."""
    trainer, rates = Trainer(training), []
    batches = trainer.batches.endless(0)
    for _ in range(stretches):
        started, pieces = time.perf_counter(), 0
        for batch in itertools.islice(batches, updates):
            trainer.train_step(batch)
            pieces += batch.target_pieces
        trainer.take_loss()
        rates.append(pieces / (time.perf_counter() - started))
    return rates


def fairseqs(training: Training, updates: int) -> float:
    trainer = Trainer(training)
    mixed = torch.autocast(training.device, torch.bfloat16, enabled=uses_mixed_precision(training))
    trainer.criterion.forward = mixed(trainer.criterion.forward)
    dataset, pieces, started = trainer.task.dataset("train"), 0, 0.0
    for number, batch in enumerate(torch.randperm(len(trainer.batches))[: updates + 3]):
        if number == 3:  # the first ones load the kernels
            pieces, started = 0, time.perf_counter()
        sample = dataset.collater([dataset[int(row)] for row in trainer.batches.rows[batch]])
        super(Trainer, trainer).train_step([sample])
        pieces += sample["ntokens"]
    return pieces / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--systems", nargs="+", default=["lstm", "transformer"], help="of config/contrastive.yaml")
    parser.add_argument("--updates", type=int, default=300, help="in each stretch; fairseq's makes a fifth as many")
    parser.add_argument("--stretches", type=int, default=4)
    options = parser.parse_args()
    systems = {name: system.to_train() for name, system in load([{"extends": "contrastive"}]).systems.items()}
    with tempfile.TemporaryDirectory() as folder:
        data = random_corpus(Path(folder) / "data")
        for name in options.systems:
            training = Training(data, "en-de", 1, systems[name], options.device)
            theirs = fairseqs(training, max(1, options.updates // 5))
            first, *_, last = 2 * ours(training, options.updates, options.stretches)
            print(f"{name}: fairseq {theirs:,.0f}, ours {first:,.0f} at first and then {last:,.0f} pieces a second")
            print(f"{name}: {last / theirs:.1f} times as fast", flush=True)


if __name__ == "__main__":
    main()
