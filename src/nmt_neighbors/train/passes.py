"""Passes through the model: a batch's summed loss and gradients, in as many micro-batches as the memory calls for."""

import logging
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from nmt_neighbors.errors import InputError
from nmt_neighbors.train.batches import EOS, PAD, Sample
from nmt_neighbors.train.graphs import Replays
from nmt_neighbors.train.loss import turn_into_gradient

_LOG = logging.getLogger(__name__)
_ALIGNMENT = 64  # numbers; kernels are fastest on tensors that start at such a multiple


def _assume_padding(tokens: Any) -> None:
    """fairseq asks `tokens.eq(pad).any()` to see whether it can skip masking, and that waits for the card.

    Masking is always right, so this tensor answers yes without looking.
    """
    mask, transposed = torch.eq(tokens, PAD), torch.eq(tokens.t(), PAD)
    mask.any = transposed.any = lambda: True
    mask.t = lambda: transposed  # ConvS2S transposes it before it asks
    tokens.eq = lambda pad: mask


class Passes:
    def __init__(self, model: Any, criterion: Any, device: str, mixed: bool) -> None:
        self._model, self._criterion, self._device, self._mixed = model, criterion, device, mixed
        parameters = list(model.parameters())
        sizes = [-(-parameter.numel() // _ALIGNMENT) * _ALIGNMENT for parameter in parameters]
        # All gradients, and last the loss, lie in one tensor, so that one call sums them over the processes.
        self.totals = torch.zeros(sum(sizes) + 1, device=device)
        self.gradients, self.loss = self.totals[:-1], self.totals[-1]
        for parameter, gradient in zip(parameters, self.gradients.split(sizes), strict=True):
            parameter.grad = gradient[: parameter.numel()].view_as(parameter)
        self._replays = Replays(model, self._add_gradients) if device == "cuda" else None
        self._largest = math.inf  # the size of a micro-batch; it falls whenever one does not fit

    def _output(self, source: Tensor, target: Tensor) -> Any:
        """What the model returns. Its first part is the scores [pairs, time, vocabulary]."""
        fed = target.roll(1, dims=1).masked_fill(target == PAD, PAD)  # the decoder is fed the piece before
        fed[:, :1].fill_(EOS)
        if self._device == "cuda":
            _assume_padding(source)
            _assume_padding(fed)
        return self._model(src_tokens=source, src_lengths=None, prev_output_tokens=fed)

    def _losses(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """Summed over the pieces, in nats: with label smoothing and without."""
        with torch.autocast(self._device, torch.bfloat16, enabled=self._mixed):
            return self._criterion.compute_loss(self._model, self._output(source, target), {"target": target})

    def _add_gradients(self, source: Tensor, target: Tensor) -> None:
        if self._device == "cpu" and not self._mixed:
            scores = self._output(source, target)[0].flatten(0, 1)
            gradient = scores.detach()  # the same memory, which no step of the backward pass reads as scores
            plain = turn_into_gradient(gradient, target.flatten(), self._criterion.eps)
            scores.backward(gradient)
        else:
            smoothed, plain = self._losses(source, target)
            smoothed.backward()
        self.loss.add_(plain.detach())

    def _tensors(self, sample: Sample) -> list[Tensor]:
        return [torch.from_numpy(side).contiguous().to(self._device) for side in sample]

    def _until_it_fits(self, sample: Sample, attempt: Callable[[list[Sample]], None]) -> None:
        """Each process does this on its own, before any exchange, so that none falls out of step."""
        while True:
            micro_batches = sample.split(self._largest)
            try:
                return attempt(micro_batches)
            except torch.OutOfMemoryError as error:
                if len(micro_batches) == len(sample.source):
                    raise InputError(
                        "not even one pair fits the GPU's memory beside the model: see whether another program "
                        f"holds the card, or use a larger card or a smaller model ({error})"
                    ) from error
            # Only here, with the error gone, are the failed pass's tensors free.
            self._largest = max(micro_batch.size for micro_batch in micro_batches) / 2
            _LOG.warning("out of memory: batches are now split into parts of at most %d pieces", self._largest)
            if self._replays:
                self._replays.release()

    def backward(self, sample: Sample, seed: int) -> None:
        """Set `gradients` and `loss` to their sums over the sample. The seed decides the dropout."""

        def attempt(micro_batches: list[Sample]) -> None:
            torch.manual_seed(seed)
            self.totals.zero_()
            for micro_batch in micro_batches:
                if self._replays:
                    self._replays.run(micro_batch)
                else:
                    self._add_gradients(*self._tensors(micro_batch))

        if not self._model.training:
            self._model.train()
        self._until_it_fits(sample, attempt)

    @torch.no_grad()
    def forward(self, sample: Sample) -> None:
        """Set `loss` to its sum over the sample, without dropout."""

        def attempt(micro_batches: list[Sample]) -> None:
            self.loss.zero_()
            for micro_batch in micro_batches:
                self.loss.add_(self._losses(*self._tensors(micro_batch))[1])

        if self._model.training:
            self._model.eval()
        self._until_it_fits(sample, attempt)
