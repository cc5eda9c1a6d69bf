"""One process's model and optimiser.

fairseq's Trainer builds them, follows the schedule, and gives checkpoints its format. Its `train_step` is replaced by
one with the same arithmetic that never waits for the GPU, and that keeps several processes in step.
"""

import contextlib
import math
from typing import Any

import nmt_neighbors.toolkit.plugin  # noqa: F401

# isort: split
import torch
from fairseq import options, tasks, trainer, utils
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

from nmt_neighbors import precision
from nmt_neighbors.identity import languages_of
from nmt_neighbors.train.architectures import fairseq_arguments
from nmt_neighbors.train.batches import Batch, Batches
from nmt_neighbors.train.passes import Passes
from nmt_neighbors.train.store import Training


def _fairseq_config(training: Training) -> Any:
    source, target = languages_of(training.direction)
    system = training.system
    arguments = fairseq_arguments(
        system["arch"],
        system["model"],
        system["training"],
        source_lang=source,
        target_lang=target,
        seed=training.seed,
        cpu=training.device == "cpu",
        distributed_world_size=1,  # the exchange between processes is ours
        use_old_adam=True,  # or fairseq would take apex's, where that is installed, with another kind of state
    )
    parsed = options.parse_args_and_arch(options.get_training_parser(), ["data", *arguments])
    config = convert_namespace_to_omegaconf(parsed)
    config.task.data = "."  # with a chdir: fairseq would split a real path at its colons
    return config


def uses_mixed_precision(training: Training) -> bool:
    """Never on a CPU, where it would be five times slower."""
    setting = training.system["training"]["precision"]
    if training.device == "cpu" or setting == "float32":
        return False
    return setting == "mixed" or torch.cuda.is_bf16_supported(including_emulation=False)


class Trainer(trainer.Trainer):
    def __init__(self, training: Training, rank: int = 0, world: int = 1) -> None:
        self._settings, self._seed = training.system["training"], training.seed
        self._rank, self._world = rank, world
        config = _fairseq_config(training)
        utils.set_torch_seed(training.seed)
        with contextlib.chdir(training.data):
            task = tasks.setup_task(config.task)
            for name in ("train", "valid"):
                task.load_dataset(name)
        model, criterion = task.build_model(config.model), task.build_criterion(config.criterion)
        super().__init__(config, task, model, criterion)
        self.batches, self._valid_batches = (
            Batches(name, task.dataset(name), config.dataset, training.seed) for name in ("train", "valid")
        )

        mixed = uses_mixed_precision(training)
        precision.choose(mixed)
        self.passes = Passes(model, criterion, training.device, mixed)
        self.rate_factor = 1.0  # on top of the schedule
        # Sums over the updates since `take_loss`, which stay on the GPU until then
        self._loss_sum, self._norm_sum = torch.zeros(2, dtype=torch.float64, device=self.device).unbind()

    def train_step(self, batch: Batch) -> None:
        """One update. On a GPU it returns before the GPU is done."""
        self.passes.backward(batch.sample, seed=self._seed + self.get_num_updates())
        if self._world > 1:
            torch.distributed.all_reduce(self.passes.totals)
        self._loss_sum.add_(self.passes.loss / batch.target_pieces)
        per_sentence = self._settings["loss_per"] == "sentence"
        self.passes.gradients.mul_(1 / (batch.sentences if per_sentence else batch.target_pieces))
        norm = torch.nn.utils.get_total_norm([parameter.grad for parameter in self.model.parameters()])
        self._norm_sum.add_(norm)
        if limit := self._settings["clip_norm"]:
            self.passes.gradients.mul_((float(limit) / (norm + 1e-6)).clamp_(max=1))
        scheduled = self.optimizer.get_lr()
        self.optimizer.set_lr(self.rate_factor * scheduled)
        self.optimizer.step()
        self.optimizer.set_lr(scheduled)
        self.set_num_updates(self.get_num_updates() + 1)

    def take_loss(self) -> float:
        """The summed losses, in nats a piece, of the updates since the last call. It waits for the GPU.

        Call it before saving: it raises `FloatingPointError` if an update has spoilt the weights.
        """
        loss, norm = float(self._loss_sum), float(self._norm_sum)
        if not math.isfinite(loss + norm):
            raise FloatingPointError(f"a gradient up to update {self.get_num_updates()} is NaN or infinite")
        self._loss_sum.zero_()
        self._norm_sum.zero_()
        return loss

    def valid_loss(self) -> float:
        """Return the validation loss in nats for each target piece, without label smoothing."""
        totals = torch.zeros(2, dtype=torch.float64, device=self.device)
        for rows in self._valid_batches.rows[self._rank :: self._world]:
            batch = self._valid_batches.collate(rows)
            self.passes.forward(batch.sample)
            totals[0] += self.passes.loss
            totals[1] += batch.target_pieces
        if self._world > 1:
            torch.distributed.all_reduce(totals)
        return float(totals[0] / totals[1])
