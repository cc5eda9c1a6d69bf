"""The gradient that is written out for the CPU, against autograd on fairseq's own loss."""

import pytest
import torch

import nmt_neighbors.toolkit.plugin  # noqa: F401

# isort: split
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss

from nmt_neighbors.train.batches import PAD
from nmt_neighbors.train.loss import turn_into_gradient


@pytest.mark.parametrize("smoothing", [0, 0.1])
@pytest.mark.parametrize(
    ("pieces", "vocabulary"), [(7, 50), (101, 2999), (3, 120_000)], ids=["one block", "uneven blocks", "a row a block"]
)
def test_the_gradient_has_the_bits_of_fairseqs(pieces, vocabulary, smoothing):
    generator = torch.Generator().manual_seed(pieces)
    scores = (5 * torch.randn(pieces, vocabulary, generator=generator)).requires_grad_()
    target = torch.randint(PAD + 1, vocabulary, (pieces,), generator=generator)
    target[::3] = PAD
    smoothed, plain = label_smoothed_nll_loss(scores.log_softmax(1), target, smoothing, ignore_index=PAD)
    smoothed.backward()

    ours = scores.detach().clone()
    loss = turn_into_gradient(ours, target, smoothing)

    assert torch.equal(ours, scores.grad)
    assert not ours[::3].any()
    assert loss.item() == pytest.approx(plain.item(), rel=1e-6)
