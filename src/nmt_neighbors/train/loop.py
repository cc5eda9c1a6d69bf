"""The training loop: when to update, validate, save and stop, in one process or several.

fairseq's own loop forgets its patience on resuming, and batches differently on different numbers of GPUs.
"""

import logging
import math
import os
import pickle
import tempfile
import threading
import time
from pathlib import Path

import nmt_neighbors.toolkit.plugin  # noqa: F401

# isort: split
import torch
from fairseq import utils

from nmt_neighbors.errors import InputError
from nmt_neighbors.files import atomic
from nmt_neighbors.train.progress import Reporter
from nmt_neighbors.train.store import Folder, Goal, History, Training, is_whole
from nmt_neighbors.train.trainer import Trainer

_LOG = logging.getLogger(__name__)
_UPDATES_BETWEEN_CHECKS = 200  # for divergence; each check waits for the GPU


class _Worker:
    def __init__(self, training: Training, folder: Folder, goal: Goal, rank: int, world: int) -> None:
        self.training, self.folder, self.goal, self.rank, self.world = training, folder, goal, rank, world
        self.trainer = Trainer(training, rank, world)
        self.history: History = []
        self.step = 0  # batches used
        self.loss_sum, self.loss_steps = 0.0, 0.0  # since the last validation
        self.saved_at = time.monotonic()

    def _collect_loss(self) -> None:
        """Wait for the updates that the GPU still has to make, and stop if they diverged."""
        self.loss_sum += self.trainer.take_loss()

    def _decay_rate(self) -> None:
        decay = self.training.system["training"]["lr_decay"]
        self.trainer.rate_factor = decay ** self.goal.setbacks(self.history)

    def _save(self, path: Path, resumable: bool) -> None:
        self._collect_loss()
        if self.rank:
            return
        self.trainer.consolidate_optimizer()
        state = utils.move_to_cpu(self.trainer.state_dict())
        state["extra_state"] = {"train_iterator": {"epoch": self._epoch() + 1}}
        if resumable:
            loss = [self.loss_sum, self.loss_steps]
            state["extra_state"] |= {"history": self.history, "step": self.step, "loss": loss}
        else:
            del state["last_optimizer_state"]
        with atomic.replacing(path) as scratch, scratch.open("wb") as stream:
            torch.save(state, stream)

    def _epoch(self) -> int:
        return self.step // len(self.trainer.batches)

    def _checkpoint(self) -> None:
        self._save(self.folder.last, resumable=True)
        self.saved_at = time.monotonic()
        if self.rank == 0:
            self.folder.record(self.history)
            if self.training.heartbeat:
                atomic.write_text(self.training.heartbeat, f"{self.folder.path} {self.step}\n")

    def _validate(self, update: int) -> None:
        self._collect_loss()
        loss = self.trainer.valid_loss()
        if not math.isfinite(loss):
            raise FloatingPointError(f"the validation loss is {loss}")
        regular = [
            entry for entry in self.history if entry["update"] and not entry["update"] % self.goal.validate_every
        ]
        best = min(regular, key=lambda entry: entry["valid_loss"], default={"valid_loss": math.inf, "update": update})
        if loss < best["valid_loss"]:
            self._save(self.folder.best(update), resumable=False)
        train_loss = self.loss_sum / self.loss_steps if self.loss_steps else None
        epoch = self.step / len(self.trainer.batches)
        self.history.append({"update": update, "epoch": epoch, "train_loss": train_loss, "valid_loss": loss})
        self.loss_sum, self.loss_steps = 0.0, 0.0
        self._decay_rate()
        self._checkpoint()
        if self.rank == 0:
            _LOG.info("update %d, epoch %.2f: validation loss %.4f", update, epoch, loss)
            superseded = loss < best["valid_loss"] and not update % self.goal.validate_every
            self.folder.prune({update} if superseded else {update, int(best["update"])})

    def _validate_and_save(self) -> None:
        """Keep, validate and save, as far as this update calls for it. Harmless to repeat."""
        update = self.trainer.get_num_updates()
        if update in self.goal.keep_updates and not self.folder.kept(update).exists():
            self._save(self.folder.kept(update), resumable=False)
        due = update == self.goal.max_updates or (update and not update % self.goal.validate_every)
        if due and not (self.history and self.history[-1]["update"] == update):
            self._validate(update)
        elif time.monotonic() - self.saved_at > self.training.save_seconds:
            self._checkpoint()
        elif not update % _UPDATES_BETWEEN_CHECKS:
            self._collect_loss()

    def _salvage(self) -> None:
        """Go on from the newest whole weights. Only the last checkpoint had the optimiser's state."""
        if (newest := self.folder.newest_weights()) is None:
            raise InputError(
                f"{self.folder.last} is cut short or damaged, and no other checkpoint beside it is whole: "
                "restore it from a backup, or delete the folder to train the model afresh"
            )
        self.step, path = newest
        self.history = [entry for entry in self.folder.history() if entry["update"] <= self.step]
        self.trainer.load_checkpoint(str(path))
        self.trainer.set_num_updates(self.step)
        self._decay_rate()
        _LOG.warning(
            "%s is damaged. Training goes on from %s with Adam's averages reset, so it will differ a little from an "
            "undisturbed one",
            self.folder.last,
            path.name,
        )

    def _resume(self) -> None:
        if self.folder.last.exists() and not is_whole(self.folder.last):
            self._salvage()
        elif resumed := self.trainer.load_checkpoint(str(self.folder.last)):
            self.history, self.step = resumed["history"], resumed["step"]
            self.loss_sum, self.loss_steps = resumed["loss"]
            self._decay_rate()
            _LOG.info("resuming at update %d", self.trainer.get_num_updates())
            if self.rank == 0:
                self.folder.record(self.history)

    def run(self) -> None:
        self._resume()
        limit = math.inf if self.goal.max_updates is None else self.goal.max_updates
        self._validate_and_save()
        self.trainer.begin_epoch(self._epoch() + 1)  # which sets the rate; neither schedule has other use for epochs
        reporter = Reporter(self.training.progress, self.goal, self.step) if self.training.progress else None
        for batch in self.trainer.batches.endless(self.step, self.rank, self.world):
            if self.goal.outcome(self.history) is not None or self.trainer.get_num_updates() >= limit:
                return
            self.trainer.train_step(batch)
            self.step += 1
            self.loss_steps += 1
            self._validate_and_save()
            if reporter and self.rank == 0:
                reporter.after(self.step, self.history)


def _exit_with_parent(parent: int) -> None:
    """The parent holds the folder's lock, so a worker must not write on without it."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _work(rank: int, world: int, training: Training, folder: Folder, goal: Goal) -> None:
    torch.set_num_threads(max(1, training.threads // world))
    torch.set_flush_denormal(True)
    try:
        _Worker(training, folder, goal, rank, world).run()
    except FloatingPointError as error:
        raise InputError(
            f"training diverged ({error}): lower training.lr, or set training.clip_norm. "
            f"The checkpoints in {folder.path} are from before that"
        ) from error
    except torch.OutOfMemoryError as error:
        raise InputError(f"the model and its optimiser do not fit the GPU's memory ({error})") from error


def _work_among_others(rank: int, world: int, meeting: Path, training: Training, folder: Folder, goal: Goal) -> None:
    logging.basicConfig(level=logging.INFO, force=True)
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    if training.device == "cuda":
        torch.cuda.set_device(rank)
    backend = "nccl" if training.device == "cuda" else "gloo"
    torch.distributed.init_process_group(backend, f"file://{meeting}/group", world_size=world, rank=rank)
    try:
        _work(rank, world, training, folder, goal)
    except (InputError, OSError) as error:
        with atomic.replacing(meeting / f"error-{rank}") as scratch:
            scratch.write_bytes(pickle.dumps(error))
        os._exit(1)  # an orderly end would wait for the others, which wait for this one; the parent stops them
    torch.distributed.destroy_process_group()


def advance(training: Training, folder: Folder, goal: Goal) -> None:
    """Train in `folder`, from its last checkpoint, until the goal is met or behind us."""
    world = training.system["training"]["processes"]
    if world == 1:
        _work(0, 1, training, folder, goal)
        return
    with tempfile.TemporaryDirectory() as meeting:
        try:
            torch.multiprocessing.spawn(_work_among_others, (world, Path(meeting), training, folder, goal), world)
        except Exception:
            for error in Path(meeting).glob("error-*"):  # the cause, rather than the others' broken connections
                raise pickle.loads(error.read_bytes()) from None
            raise
