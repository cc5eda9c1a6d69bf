"""Our update against fairseq's own, and what happens when it goes wrong."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import toy
from project import ROOT
from trainers import trainer_for, weights_of

from nmt_neighbors import InputError
from nmt_neighbors.train.passes import Passes
from nmt_neighbors.train.store import Goal
from nmt_neighbors.train.trainer import Trainer

every_arch = pytest.mark.parametrize("arch", toy.MODELS)


def history(model):
    return json.loads((model / "training.json").read_text())["history"]


def update(trainer, count=4):
    for rows in trainer.batches.rows[:count]:
        trainer.train_step(trainer.batches.collate(rows))
    return weights_of(trainer)


def update_as_fairseq_does(trainer, count=4):
    dataset = trainer.task.dataset("train")
    for rows in trainer.batches.rows[:count]:
        super(Trainer, trainer).train_step([dataset.collater([dataset[int(row)] for row in rows])])
    return weights_of(trainer)


@every_arch
@pytest.mark.parametrize("loss_per", ["token", "sentence"])
def test_updates_equal_fairseqs_bit_for_bit(prepared, arch, loss_per):
    """With dropout, whose draws must be fairseq's too."""
    system = toy.system(arch, clip_norm=0.3, label_smoothing=0.1, warmup_updates=3, loss_per=loss_per)
    theirs = trainer_for(prepared, system)
    theirs.criterion.sentence_avg = loss_per == "sentence"
    np.testing.assert_array_equal(update(trainer_for(prepared, system)), update_as_fairseq_does(theirs))


def limit_memory(monkeypatch, pieces):
    """A larger pass fails after it has added its gradients, which is the worst moment."""
    stock = Passes._add_gradients

    def add_gradients(passes, sample):
        stock(passes, sample)
        if sample.size > pieces:
            raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(Passes, "_add_gradients", add_gradients)


@every_arch
def test_micro_batches_make_the_same_update(prepared, monkeypatch, caplog, arch):
    system = toy.system(arch, clip_norm=0.3, epsilon=1e-4)  # a tiny epsilon would magnify the rounding of zeros
    system["model"]["dropout"] = 0
    whole, split = trainer_for(prepared, system), trainer_for(prepared, system)
    expected = update(whole)
    limit_memory(monkeypatch, 70)
    np.testing.assert_allclose(update(split), expected, atol=2e-5)
    assert "out of memory" in caplog.text
    assert split.take_loss() == pytest.approx(whole.take_loss(), rel=1e-5)
    assert split.valid_loss() == pytest.approx(whole.valid_loss(), rel=1e-5)


@pytest.mark.parametrize("lasts", [False, True])
def test_micro_batches_grow_again_and_a_lasting_shortage_costs_few_passes(prepared, monkeypatch, lasts):
    trainer, sizes = trainer_for(prepared, toy.system("lstm")), []
    sample = trainer.batches.collate(np.arange(16)).sample

    def add_gradients(passes, micro_batch):
        sizes.append(micro_batch.size)
        if micro_batch.size == sample.size and (lasts or len(sizes) == 1):
            raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(Passes, "_add_gradients", add_gradients)
    for seed in range(1000):
        trainer.passes.backward(sample, seed)
    whole = sizes.count(sample.size)
    assert 2 <= whole <= 6 if lasts else whole > 900


def test_a_pair_that_does_not_fit_is_an_error(prepared, monkeypatch):
    limit_memory(monkeypatch, 3)
    with pytest.raises(InputError, match="not even one pair fits"):
        update(trainer_for(prepared, toy.system("lstm")))


def test_a_nan_gradient_is_named_and_spoils_no_checkpoint(train, tmp_path, monkeypatch):
    stock, calls = Passes.backward, iter(range(1, 100))

    def backward(passes, sample, seed):
        stock(passes, sample, seed)
        passes.gradients[0] += torch.nan if next(calls) == 7 else 0

    monkeypatch.setattr(Passes, "backward", backward)
    with pytest.raises(InputError, match="training diverged .*NaN.*lower training.lr"):
        train(tmp_path, toy.system("lstm", keep_updates=[8]))
    assert sorted(path.name for path in tmp_path.glob("store/*/*.pt")) == ["best-5.pt", "last.pt"]
    assert history(train(tmp_path, toy.system("lstm"))) == history(train(tmp_path / "calm", toy.system("lstm")))


TWO_PROCESSES = """
import os, sys, pathlib, torch, toy
from trainers import training_for
from nmt_neighbors import InputError
from nmt_neighbors.train.model import obtain
from nmt_neighbors.train.passes import Passes

stock = Passes._add_gradients
def add_gradients(passes, sample):
    stock(passes, sample)
    if torch.distributed.get_rank() == 1 and len(sample.source) > int(sys.argv[2]):
        raise torch.OutOfMemoryError("CUDA out of memory")
Passes._add_gradients = add_gradients

if __name__ == "__main__":
    system, prepared = toy.system("lstm", processes=2, epsilon=1e-4), pathlib.Path(sys.argv[1])
    system["model"]["dropout"] = 0
    try:
        obtain(training_for(prepared, system), pathlib.Path("store"), prepared / "codes", False, pathlib.Path("two"))
    except InputError as error:
        print(error)
"""


@pytest.mark.parametrize("pairs_that_fit", [3, 0])
def test_one_of_two_processes_runs_out_of_memory(train, prepared, tmp_path, pairs_that_fit):
    (tmp_path / "two.py").write_text(TWO_PROCESSES)
    command = [sys.executable, "two.py", prepared, str(pairs_that_fit)]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    if not pairs_that_fit:
        assert "not even one pair fits" in done.stdout
        return
    system = toy.system("lstm", epsilon=1e-4)
    system["model"]["dropout"] = 0
    assert "out of memory" in done.stderr
    assert history(tmp_path / "two") == [
        pytest.approx(entry, rel=1e-5) for entry in history(train(tmp_path / "1", system))
    ]


def test_the_rate_decays_at_each_setback_and_stays_so_after_a_restart(train, tmp_path, monkeypatch):
    from fairseq.optim.adam import Adam

    losses = iter([3, 2, 2.5, 2, 1, 1.5])
    monkeypatch.setattr(Trainer, "valid_loss", lambda trainer: next(losses))
    stock, sizes = Adam.step, []
    monkeypatch.setattr(Adam, "step", lambda adam, *_: sizes.append(adam.param_groups[0]["lr"]) or stock(adam))
    for limit in (4, 6):
        train(tmp_path, toy.system("lstm", lr_decay=0.5, betas=[0, 0], validate_every=1, max_updates=limit))
    assert sizes == [0.01, 0.01, 0.01, 0.005, 0.0025, 0.0025]


def test_a_validation_at_an_old_limit_is_no_setback():
    entries = [{"update": update, "valid_loss": loss} for update, loss in [(5, 3), (7, 9), (10, 2), (15, 2)]]
    assert Goal(5).setbacks(entries) == 1


def test_later_settings_enter_the_key_only_when_they_change_something(train, tmp_path):
    def folders(**settings):
        train(tmp_path, toy.system("lstm", max_updates=0, **settings))
        return len(list((tmp_path / "store").iterdir()))

    assert [folders(), folders(loss_per="token", lr_decay=1), folders(lr_decay=0.5), folders(loss_per="sentence")] == [
        *(1, 1, 2, 3)
    ]
