"""Passes through the model: a batch's summed loss and gradients, in as many micro-batches as the memory calls for."""

import logging
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from nmt_neighbors.errors import InputError
from nmt_neighbors.train.batches import EOS, PAD, Sample

_LOG = logging.getLogger(__name__)
_ALIGNMENT = 64  # numbers; kernels are fastest on tensors that start at such a multiple
_FIRST_WAIT, _LONGEST_WAIT = 50, 10_000  # passes that fit, after which larger micro-batches are tried again


def _assume_padding(tokens: Any) -> None:
    """Make `tokens.eq(pad).any()` true without waiting for the GPU. fairseq asks it, to skip masking.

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
        self._largest = math.inf  # the size of a micro-batch; it falls whenever one does not fit
        self._wait, self._have_fitted = _FIRST_WAIT / 2, 0

    def _losses(self, sample: Sample) -> tuple[Tensor, Tensor]:
        """Return the loss with label smoothing and without, in nats and summed over the pieces."""
        source, target = (torch.from_numpy(side).contiguous() for side in sample)
        if self._device == "cuda":  # a copy from pinned memory does not wait for the GPU
            source, target = (side.pin_memory().to("cuda", non_blocking=True) for side in (source, target))
        fed = target.roll(1, dims=1).masked_fill(target == PAD, PAD)  # the decoder is fed the piece before
        fed[:, :1].fill_(EOS)
        if self._device == "cuda":
            _assume_padding(source)
            _assume_padding(fed)
        with torch.autocast(self._device, torch.bfloat16, enabled=self._mixed):
            output = self._model(src_tokens=source, src_lengths=None, prev_output_tokens=fed)
            return self._criterion.compute_loss(self._model, output, {"target": target})

    def _add_gradients(self, sample: Sample) -> None:
        smoothed, plain = self._losses(sample)
        smoothed.backward()
        self.loss.add_(plain.detach())

    def _until_it_fits(self, sample: Sample, attempt: Callable[[list[Sample]], None]) -> None:
        """Each process does this on its own, before any exchange, so that none falls out of step."""
        self._have_fitted += 1
        if self._have_fitted > self._wait:  # the memory may have been short for one batch, or for a while
            self._largest, self._have_fitted = 2 * self._largest, 0
        while True:
            micro_batches = sample.split(self._largest)
            try:
                return attempt(micro_batches)
            except torch.OutOfMemoryError as error:
                if len(micro_batches) == len(sample.source):
                    raise InputError(
                        "not even one pair fits the GPU's memory beside the model: see whether another program "
                        f"holds the GPU, or use a larger GPU or a smaller model ({error})"
                    ) from error
            # Only here, with the error gone, are the failed pass's tensors free.
            self._largest = max(micro_batch.size for micro_batch in micro_batches) / 2
            self._wait, self._have_fitted = min(2 * self._wait, _LONGEST_WAIT), 0
            _LOG.warning("out of memory: batches are now split into parts of at most %d pieces", self._largest)

    def backward(self, sample: Sample, seed: int) -> None:
        """Set `gradients` and `loss` to their sums over the sample. The seed decides the dropout."""

        def attempt(micro_batches: list[Sample]) -> None:
            torch.manual_seed(seed)
            self.totals.zero_()
            for micro_batch in micro_batches:
                self._add_gradients(micro_batch)

        if not self._model.training:
            self._model.train()
        self._until_it_fits(sample, attempt)

    @torch.no_grad()
    def forward(self, sample: Sample) -> None:
        """Set `loss` to its sum over the sample, without dropout."""

        def attempt(micro_batches: list[Sample]) -> None:
            self.loss.zero_()
            for micro_batch in micro_batches:
                self.loss.add_(self._losses(micro_batch)[1])

        if self._model.training:
            self._model.eval()
        self._until_it_fits(sample, attempt)
