"""The gradient of fairseq's label-smoothed cross-entropy, written out for the CPU.

Autograd reaches the same gradient through several tensors as large as the scores. In a small model, filling them is
a large part of an update. Here the work is done in blocks that stay in the processor's cache.
"""

import torch
from torch import Tensor

from nmt_neighbors.train.batches import PAD

_SCORES_IN_CACHE = 100_000


@torch.no_grad()
def turn_into_gradient(scores: Tensor, target: Tensor, smoothing: float) -> Tensor:
    """Overwrite `scores` [pieces, vocabulary] with the gradient of the smoothed loss, summed over the pieces.

    `target` [pieces] holds the right ids, or padding. The result is the summed loss without smoothing, in nats.
    """
    vocabulary = scores.size(1)
    share_of_each = smoothing / (vocabulary - 1)  # the loss's weight on each piece of the vocabulary
    share_of_right = 1 - smoothing - share_of_each  # and what the right piece has on top of that
    counted = (target != PAD).float()[:, None]
    rows = max(1, _SCORES_IN_CACHE // vocabulary)
    loss = scores.new_zeros(())
    for block, right, weight in zip(scores.split(rows), target[:, None].split(rows), counted.split(rows), strict=True):
        log_probabilities = block.log_softmax(1)
        loss -= (log_probabilities.gather(1, right) * weight).sum()
        slopes = (-share_of_each * weight).repeat(1, vocabulary).scatter_add_(1, right, -share_of_right * weight)
        # Autograd's own kernel, so that the gradient has the same bits as fairseq's.
        torch._log_softmax_backward_data(slopes, log_probabilities, 1, scores.dtype, out=block)
    return loss
