"""Checks of training. Each returns what it saw, in a few words, or raises."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import nmt_neighbors.toolkit.plugin  # noqa: F401

# isort: split
import numpy as np
import torch

from nmt_neighbors.selftest.bench import UPDATES, Bench, require, require_close
from nmt_neighbors.train.loop import advance
from nmt_neighbors.train.model import obtain
from nmt_neighbors.train.store import Folder, Goal, Training
from nmt_neighbors.train.trainer import Trainer, uses_mixed_precision


def _gradients(model: Any) -> np.ndarray:
    return torch.cat([parameter.grad.flatten() for parameter in model.parameters()]).cpu().numpy()


def _gradient_error(bench: Bench, arch: str, precision: str) -> float:
    """Compare the gradients with those of fairseq's own collater and criterion, in float32 on the CPU."""
    reference = Trainer(bench.training(arch, "cpu", dropout=0, precision="float32"))
    rows = np.arange(27)  # of mixed lengths
    dataset = reference.task.dataset("train")
    reference.criterion(reference.model, dataset.collater([dataset[row] for row in rows]))[0].backward()

    training = bench.training(arch, dropout=0, precision=precision)
    trainer = Trainer(training)
    trainer.passes.backward(trainer.batches.collate(rows).sample, seed=1)
    tolerance = 0.1 if uses_mixed_precision(training) else 1e-4
    return require_close(
        f"the gradients ({precision})", _gradients(trainer.model), _gradients(reference.model), tolerance
    )


def train(bench: Bench, training: Training, name: str) -> Path:
    """The folder of the finished model."""
    target = bench.folder / name / "model"
    obtain(training, bench.folder / name / "store", bench.corpus / "codes", False, target)
    return target


def _valid_losses(model: Path) -> list[float]:
    return [entry["valid_loss"] for entry in json.loads((model / "training.json").read_bytes())["history"]]


def cpu_model(bench: Bench, arch: str) -> Path:
    """Trained on the CPU without dropout, the first time that it is asked for."""
    return train(bench, bench.training(arch, "cpu", dropout=0, precision="float32"), f"{arch}-cpu")


def check_training(bench: Bench, arch: str) -> str:
    errors = [_gradient_error(bench, arch, precision) for precision in ("float32", "auto")]
    losses = expected = _valid_losses(cpu_model(bench, arch))
    if bench.device != "cpu":
        losses = _valid_losses(train(bench, bench.training(arch, dropout=0, max_updates=20), f"{arch}-gpu"))
        expected = expected[: len(losses)]
    require(losses[-1] < losses[0], f"the validation loss did not fall: {losses}")
    # Rounding grows from update to update, so only the gradients can be held to a tight tolerance.
    require_close("the validation losses", losses, expected, 0.1)
    return (
        f"gradients within {errors[0]:.0e} ({errors[1]:.0e} as trained); loss {losses[-1]:.2f}, CPU {expected[-1]:.2f}"
    )


def _killed_folder(bench: Bench, arch: str) -> Folder:
    return Folder(bench.folder / f"{arch}-killed")


def train_until_killed(bench: Bench, arch: str, heartbeat: Path) -> None:
    training = replace(bench.training(arch), heartbeat=heartbeat)
    advance(training, _killed_folder(bench, arch), Goal(training.system["training"]["validate_every"]))


def check_resuming(bench: Bench, arch: str) -> str:
    """Resume what `train_until_killed` left. With dropout, the random numbers must continue too."""
    killed, undisturbed = _killed_folder(bench, arch), Folder(bench.folder / f"{arch}-undisturbed")
    training = bench.training(arch)
    every = training.system["training"]["validate_every"]
    saved_at = torch.load(killed.last)["extra_state"]["step"]
    goal = Goal(every, max_updates=saved_at + every, keep_updates=(1,))
    for folder in (killed, undisturbed):
        advance(training, folder, goal)
    require(not killed.kept(1).exists(), "the training began again instead of resuming")
    resumed, expected = ([entry["valid_loss"] for entry in folder.history()] for folder in (killed, undisturbed))
    # A GPU adds in no fixed order.
    error = require_close("the losses after resuming", resumed, expected, 0 if bench.device == "cpu" else 0.02)
    return f"from update {saved_at}; losses within {error:.0e} of an undisturbed run's"


def check_two_processes(bench: Bench) -> str:
    training = bench.training("transformer", dropout=0, precision="float32", processes=2)
    losses = _valid_losses(train(bench, training, "two-processes"))
    error = require_close("the validation losses", losses, _valid_losses(cpu_model(bench, "transformer")), 0.05)
    return f"{UPDATES} updates; losses within {error:.0e} of one process's"
