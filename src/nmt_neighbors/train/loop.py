"""The training loop around fairseq's Trainer.

fairseq's own loop forgets its patience on resuming, and batches differently on different numbers of GPUs. Here a
batch is a function of the seed and the step, and each process takes a slice of it.
"""

import contextlib
import logging
import math
import os
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import nmt_neighbors.toolkit.plugin  # noqa: F401

# isort: split
import numpy as np
import torch
from fairseq import options, tasks, utils
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.trainer import Trainer

from nmt_neighbors import atomic
from nmt_neighbors.errors import InputError
from nmt_neighbors.train.architectures import fairseq_arguments
from nmt_neighbors.train.store import Folder, Goal, History, Training

_LOG = logging.getLogger(__name__)


class _Worker:
    def __init__(self, training: Training, folder: Folder, goal: Goal, rank: int, world: int) -> None:
        self.training, self.folder, self.goal, self.rank, self.world = training, folder, goal, rank, world
        source, target = training.direction.split("-")
        system = training.system
        arguments = fairseq_arguments(
            system["arch"],
            system["model"],
            system["training"],
            source_lang=source,
            target_lang=target,
            seed=training.seed,
            cpu=training.device == "cpu",
            distributed_world_size=world,
            distributed_rank=rank,
            device_id=rank,
            ddp_backend="legacy_ddp",
            load_checkpoint_on_all_dp_ranks=True,  # a broadcast would unpickle classes that torch refuses
        )
        parsed = options.parse_args_and_arch(options.get_training_parser(), ["data", *arguments])
        self.config = convert_namespace_to_omegaconf(parsed)
        self.config.task.data = "."  # with the chdir below: fairseq would split a real path at its colons
        utils.set_torch_seed(training.seed)
        with contextlib.chdir(training.data):
            self.task = tasks.setup_task(self.config.task)
            for name in ("train", "valid"):
                self.task.load_dataset(name)
        self.model = self.task.build_model(self.config.model)
        self.criterion = self.task.build_criterion(self.config.criterion)
        # oneDNN has no bfloat16 LSTM on most processors
        torch.backends.mkldnn.enabled = not self._mixed_precision()
        if self._mixed_precision():
            self.criterion.forward = torch.autocast(training.device, torch.bfloat16)(self.criterion.forward)
        self.trainer = Trainer(self.config, self.task, self.model, self.criterion)
        self.model.to(self.trainer.device)  # with several processes fairseq does this only at the first step
        self.batches = {name: self._batches(name) for name in ("train", "valid")}
        self.trainer.reset_dummy_batch(self._collate("train", self.batches["train"][0]))
        self.history: History = []
        self.step = 0  # batches used
        self.loss = [0.0, 0.0]  # summed loss and steps since the last validation
        self.saved_at = time.monotonic()

    def _mixed_precision(self) -> bool:
        precision = self.training.system["training"]["precision"]
        if precision == "auto":
            return self.training.device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return precision == "mixed"

    def _batches(self, name: str) -> list[np.ndarray]:
        dataset, limits = self.task.dataset(name), self.config.dataset
        longest = min(1000, limits.max_tokens or 1000)
        order = np.random.RandomState(self.training.seed).permutation(len(dataset))
        order = order[np.maximum(dataset.src_sizes, dataset.tgt_sizes)[order] <= longest]
        if not len(order):
            raise InputError(f"every {name} pair has more than {longest} pieces: raise training.batch_tokens")
        if len(order) < len(dataset):
            _LOG.warning("%d %s pairs of over %d pieces are left out", len(dataset) - len(order), name, longest)
        order = order[np.lexsort((dataset.src_sizes[order], dataset.tgt_sizes[order]))]
        return list(dataset.batch_by_size(order, limits.max_tokens, limits.batch_size, 1))

    def _collate(self, name: str, rows: np.ndarray) -> dict[str, Any]:
        dataset = self.task.dataset(name)
        return dataset.collater([dataset[int(row)] for row in rows])

    @torch.no_grad()
    def _valid_loss(self) -> float:
        """Nats for each target piece, without label smoothing."""
        self.model.eval()
        totals = torch.zeros(2, dtype=torch.float64, device=self.trainer.device)
        for rows in self.batches["valid"][self.rank :: self.world]:
            sample = self._collate("valid", rows)
            _, _, log = self.criterion(self.model, utils.move_to_cuda(sample) if self.trainer.cuda else sample)
            totals += totals.new_tensor([float(log["nll_loss"]), log["ntokens"]])
        if self.world > 1:
            torch.distributed.all_reduce(totals)
        return float(totals[0] / totals[1])

    def _save(self, path: Path, resumable: bool) -> None:
        if self.rank:
            return
        self.trainer.consolidate_optimizer()
        state = utils.move_to_cpu(self.trainer.state_dict())
        state["extra_state"] = {"train_iterator": {"epoch": self._epoch() + 1}}
        if resumable:
            state["extra_state"] |= {"history": self.history, "step": self.step, "loss": self.loss}
        else:
            del state["last_optimizer_state"]
        with atomic.replacing(path) as scratch, scratch.open("wb") as stream:
            torch.save(state, stream)

    def _epoch(self) -> int:
        return self.step // len(self.batches["train"])

    def _checkpoint(self) -> None:
        self._save(self.folder.last, resumable=True)
        self.saved_at = time.monotonic()
        if self.rank == 0:
            self.folder.record(self.history)
            if self.training.heartbeat:
                atomic.write_text(self.training.heartbeat, f"{self.folder.path} {self.step}\n")

    def _validate(self, update: int) -> None:
        loss = self._valid_loss()
        if not math.isfinite(loss):
            raise FloatingPointError(f"the validation loss is {loss}")
        regular = [
            entry for entry in self.history if entry["update"] and not entry["update"] % self.goal.validate_every
        ]
        best = min(regular, key=lambda entry: entry["valid_loss"], default={"valid_loss": math.inf, "update": update})
        if loss < best["valid_loss"]:
            self._save(self.folder.best(update), resumable=False)
        train_loss = self.loss[0] / self.loss[1] if self.loss[1] else None
        epoch = self.step / len(self.batches["train"])
        self.history.append({"update": update, "epoch": epoch, "train_loss": train_loss, "valid_loss": loss})
        self.loss = [0.0, 0.0]
        self._checkpoint()
        if self.rank == 0:
            _LOG.info("update %d, epoch %.2f: validation loss %.4f", update, epoch, loss)
            superseded = loss < best["valid_loss"] and not update % self.goal.validate_every
            self.folder.prune({update} if superseded else {update, int(best["update"])})

    def _attend(self) -> None:
        """Keep, validate and save, as far as this update calls for it. Harmless to repeat."""
        update = self.trainer.get_num_updates()
        if update in self.goal.keep_updates and not self.folder.kept(update).exists():
            self._save(self.folder.kept(update), resumable=False)
        due = update == self.goal.max_updates or (update and not update % self.goal.validate_every)
        if due and not (self.history and self.history[-1]["update"] == update):
            self._validate(update)
        elif time.monotonic() - self.saved_at > self.training.save_seconds:
            self._checkpoint()

    def run(self) -> None:
        if resumed := self.trainer.load_checkpoint(str(self.folder.last)):
            self.history, self.step, self.loss = resumed["history"], resumed["step"], resumed["loss"]
            _LOG.info("resuming at update %d", self.trainer.get_num_updates())
            if self.rank == 0:
                self.folder.record(self.history)
        batches, epoch, order = self.batches["train"], -1, np.empty(0, int)
        limit = math.inf if self.goal.max_updates is None else self.goal.max_updates
        self._attend()
        while self.goal.outcome(self.history) is None and self.trainer.get_num_updates() < limit:
            if epoch != self._epoch():
                epoch = self._epoch()
                order = np.random.RandomState([self.training.seed, epoch]).permutation(len(batches))
                self.trainer.begin_epoch(epoch + 1)
                self.trainer.lr_step_update()
            rows = batches[order[self.step % len(batches)]]
            log = self.trainer.train_step([self._collate("train", rows[self.rank :: self.world])])
            if log is None:
                raise InputError("a batch does not fit the GPU's memory: raise training.processes or use a larger card")
            self.step += 1
            self.loss = [self.loss[0] + float(log["nll_loss"]) * math.log(2), self.loss[1] + 1]
            self._attend()


def _exit_with_parent(parent: int) -> None:
    """The parent holds the folder's lock, so a worker must not write on without it."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _work(rank: int, world: int, meeting: str, training: Training, folder: Folder, goal: Goal) -> None:
    torch.set_num_threads(max(1, training.threads // world))
    torch.set_flush_denormal(True)
    if training.device == "cuda":
        torch.cuda.set_device(rank)
    if world > 1:
        logging.basicConfig(level=logging.INFO, force=True)
        threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
        backend = "nccl" if training.device == "cuda" else "gloo"
        torch.distributed.init_process_group(backend, f"file://{meeting}", world_size=world, rank=rank)
    try:
        _Worker(training, folder, goal, rank, world).run()
    except FloatingPointError as error:
        raise InputError(f"training diverged ({error}): lower training.lr, or set training.clip_norm") from error
    finally:
        if world > 1:
            torch.distributed.destroy_process_group()


def advance(training: Training, folder: Folder, goal: Goal) -> None:
    """Train in `folder`, from its last checkpoint, until the goal is met or behind us."""
    world = training.system["training"]["processes"]
    if world == 1:
        _work(0, 1, "", training, folder, goal)
        return
    with tempfile.TemporaryDirectory() as meeting:
        torch.multiprocessing.spawn(_work, (world, f"{meeting}/group", training, folder, goal), nprocs=world)
