"""Trainers on the toy corpus, for tests that look at single updates."""

import torch

from nmt_neighbors.config.load import load
from nmt_neighbors.train.store import Training
from nmt_neighbors.train.trainer import Trainer


def training_for(prepared, system, device="cpu", data=None):
    corpus = {"train": "wmt15", "valid": 1, "heldout": 1}
    config = load([{"name": "t", "directions": ["en-de"], "corpus": corpus, "systems": {"s": system}}])
    return Training(data or prepared / "binary", "en-de", 1, config.systems["s"].to_train(), device)


def trainer_for(prepared, system, device="cpu"):
    trainer = Trainer(training_for(prepared, system, device))
    trainer.begin_epoch(1)
    return trainer


def gradients_of(trainer):
    return torch.cat([parameter.grad.flatten() for parameter in trainer.model.parameters()]).cpu().numpy()


def weights_of(trainer):
    return torch.cat([parameter.detach().flatten() for parameter in trainer.model.parameters()]).cpu().numpy()
