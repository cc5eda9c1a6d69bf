"""The LSTM's written-out gradient against autograd's, through fairseq's decoder and packed sequences."""

import subprocess
import sys

import pytest
import torch
import toy
from trainers import trainer_for

from nmt_neighbors.toolkit import plugin
from nmt_neighbors.train.batches import PAD


def gradients(trainer, batch):
    trainer.passes.backward(batch.sample, seed=3)
    return {name: weights.grad.clone() for name, weights in trainer.model.named_parameters()}


@pytest.mark.parametrize(
    "model",
    [
        {"layers": 1, "dropout": 0},
        {"layers": 2, "dropout": 0.3, "embed_dim": 16, "hidden_dim": 16, "decoder_dim": 16, "tie_output": True},
        {"layers": 3, "dropout": 0.3, "embed_dim": 10, "hidden_dim": 12, "decoder_dim": 14},
    ],
)
def test_the_gradients_are_autograds(prepared, monkeypatch, model):
    system = toy.system("lstm")
    system["model"] |= model
    trainer = trainer_for(prepared, system)
    for weights in trainer.model.parameters():
        weights.data.mul_(5)  # so that the gates and the attention are far from even
    batch = trainer.batches.collate(torch.arange(12).numpy())
    assert all((side == PAD).any() for side in batch.sample)

    ours, our_loss = gradients(trainer, batch), float(trainer.passes.loss)
    monkeypatch.delattr(plugin.UnrolledDecoder, "extract_features")
    monkeypatch.setattr(plugin, "_run_padded", plugin._run_packed)
    theirs = gradients(trainer, batch)

    assert our_loss == pytest.approx(float(trainer.passes.loss), rel=1e-6)
    for name, expected in theirs.items():
        largest = float(expected.abs().max())
        assert largest > 0, name
        torch.testing.assert_close(ours[name], expected, rtol=0, atol=1e-4 * largest, msg=name)


def test_fairseq_loads_the_plugin_as_a_user_dir():
    program = "import nmt_neighbors.toolkit.compat, argparse, sys; from fairseq import models, utils; "
    program += "utils.import_user_module(argparse.Namespace(user_dir=sys.argv[1])); print(*models.ARCH_MODEL_REGISTRY)"
    assert "two_stack_lstm" in subprocess.check_output([sys.executable, "-c", program, *plugin.__path__], text=True)
