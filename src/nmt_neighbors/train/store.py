"""A model's folder in the checkpoint store, and when its training is over.

key.json         what the folder's name is a digest of
last.pt          weights, optimiser and the validation history: all that resuming needs
history.json     a copy of that history, to see without torch that a model is finished
best-<n>.pt      the weights with the lowest validation loss so far
update-<n>.pt    weights that an experiment asked for or used; never pruned
"""

import itertools
import json
import logging
import math
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from nmt_neighbors.errors import InputError
from nmt_neighbors.files import atomic, digest

_LOG = logging.getLogger(__name__)
FORMAT_VERSION = 1
TRAINING_VERSION = 1  # raise it only if stored models are wrong: every user then trains again
# These say how far or on what a training runs, not what it computes.
_NOT_IN_KEY = ("max_updates", "patience", "min_improvement", "keep_updates", "processes", "precision")
# Settings that came after format version 1, with the value that means what was done then. At that value they stay out
# of the key, so that stored trainings are still found.
_LATER_SETTINGS = {"loss_per": "token", "lr_decay": 1}

History = list[dict[str, Any]]  # one entry for each validation: update, epoch, train_loss, valid_loss


@dataclass(frozen=True)
class Training:
    data: Path
    direction: str
    seed: int
    system: dict[str, Any]
    device: str = "cpu"
    threads: int = 1
    save_seconds: float = 900.0  # between checkpoints, besides those at validations; it changes no result
    heartbeat: Path | None = None  # rewritten at each checkpoint, for whoever decides on resubmitting
    progress: Path | None = None  # rewritten every few seconds, for the terminal


class _Standing(NamedTuple):
    update: int
    best_update: int  # so far
    waited: int  # validations since the patience was last renewed


@dataclass(frozen=True)
class Goal:
    validate_every: int
    max_updates: int | None = None
    patience: int | None = None
    keep_updates: tuple[int, ...] = ()
    min_improvement: float = 0  # in the validation loss; a smaller one does not renew the patience

    def _standings(self, history: History) -> Iterator[_Standing]:
        """Yield the standing after each validation, except those made only for an earlier, lower limit."""
        best, to_beat, waited = None, math.inf, 0
        for entry in history:
            update, loss = entry["update"], entry["valid_loss"]
            if self.max_updates is not None and update > self.max_updates:
                break
            if update != self.max_updates and (update == 0 or update % self.validate_every):
                continue
            if best is None or loss < best["valid_loss"]:
                best = entry
            # Small gains add up, since the mark moves only when it is beaten.
            if loss < to_beat:
                to_beat, waited = loss - self.min_improvement, 0
            else:
                waited += 1
            yield _Standing(update, best["update"], waited)

    def outcome(self, history: History) -> tuple[int, int] | None:
        """The update at which training stops and the best update up to it; None if it has to go on.

        This depends on the history alone, so that patience survives a restart.
        """
        for standing in self._standings(history):
            if standing.update == self.max_updates or standing.waited == self.patience:
                return standing.update, standing.best_update
        return None

    def last_improvement(self, history: History) -> int:
        """The update that last renewed the patience. The first validation always does."""
        renewed = [standing.update for standing in self._standings(history) if not standing.waited]
        return max(renewed, default=self.validate_every)

    def setbacks(self, history: History) -> int:
        """How many of the regular validations set no new best."""
        losses = [
            entry["valid_loss"] for entry in history if entry["update"] and not entry["update"] % self.validate_every
        ]
        return sum(loss >= best for loss, best in zip(losses[1:], itertools.accumulate(losses, min), strict=False))


def is_whole(checkpoint: Path) -> bool:
    """A checkpoint is a zip file, whose index comes last, so this finds any that was cut short."""
    return zipfile.is_zipfile(checkpoint)


def model_key(training: Training) -> dict[str, Any]:
    system = training.system
    return {
        "format_version": FORMAT_VERSION,
        **({"training_version": TRAINING_VERSION} if TRAINING_VERSION > 1 else {}),
        "data": {path.name: digest.of_file(path) for path in sorted(training.data.glob("[!.]*"))},
        "direction": training.direction,
        "seed": training.seed,
        "arch": system["arch"],
        "model": system["model"],
        "training": {
            name: value
            for name, value in system["training"].items()
            if name not in _NOT_IN_KEY and (name, value) not in _LATER_SETTINGS.items()
        },
    }


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def last(self) -> Path:
        return self.path / "last.pt"

    def best(self, update: int) -> Path:
        return self.path / f"best-{update}.pt"

    def kept(self, update: int) -> Path:
        return self.path / f"update-{update}.pt"

    def history(self) -> History:
        path = self.path / "history.json"
        if not path.exists():
            return []
        try:
            stored = json.loads(path.read_bytes())
        except ValueError as error:
            if is_whole(self.last):
                _LOG.warning("%s is damaged, and is written again from %s", path, self.last.name)
                return []
            raise InputError(
                f"{path} is damaged, and there is no whole {self.last.name} beside it to write it again from: "
                "restore either from a backup, or delete the folder to train the model afresh"
            ) from error
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer nmt-neighbors: upgrade to use it")
        return stored["history"]

    def record(self, history: History) -> None:
        atomic.write_json(self.path / "history.json", {"format_version": FORMAT_VERSION, "history": history})

    def keep(self, update: int) -> Path | None:
        """The weights at `update`, from now on safe from pruning; None if they are gone."""
        if not self.kept(update).exists() and self.best(update).exists():
            atomic.share(self.best(update), self.kept(update))
        return self.kept(update) if self.kept(update).exists() else None

    def newest_weights(self) -> tuple[int, Path] | None:
        """The latest update whose weights are whole, apart from those in `last`."""
        paths = [*self.path.glob("best-*.pt"), *self.path.glob("update-*.pt")]
        return max(((int(path.stem.split("-")[1]), path) for path in paths if is_whole(path)), default=None)

    def prune(self, spare: set[int]) -> None:
        for path in set(self.path.glob("best-*.pt")) - set(map(self.best, spare)):
            path.unlink()
