import hashlib
import json
import shutil
import threading

import pytest
import torch
import toy
from filelock import FileLock

from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.sources import TrainedFolder
from nmt_neighbors.train import loop
from nmt_neighbors.train.store import Goal
from nmt_neighbors.workflow.resubmit import Attempts, heartbeat


def summary(model):
    return json.loads((model / "training.json").read_text())


def assert_same_weights(first, second, tolerance=0):
    """fairseq's `_float_tensor` buffers hold only a type, and uninitialised memory."""
    weights = [
        {k: v for k, v in torch.load(path)["model"].items() if "_float_tensor" not in k} for path in (first, second)
    ]
    torch.testing.assert_close(*weights, atol=tolerance, rtol=0)


@pytest.fixture
def steps(monkeypatch):
    """Counts updates, and dies like a killed job before update number `die_at`."""
    stock = loop.Trainer.train_step

    def step(trainer, samples):
        if trainer.get_num_updates() + 1 == step.die_at:
            raise KeyboardInterrupt
        step.made += 1
        return stock(trainer, samples)

    step.made, step.die_at = 0, None
    monkeypatch.setattr(loop.Trainer, "train_step", step)
    return step


def test_patience_survives_a_kill(train, tmp_path, steps):
    system = toy.system("lstm", lr=0.2, validate_every=3, patience=4, max_updates=300)
    calm = train(tmp_path / "calm", system)
    stopped, best = summary(calm)["stopped_at"], summary(calm)["best_update"]
    assert stopped == best + 12 < 300
    steps.die_at = best + 8  # two validations into the countdown
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, system)
    steps.made, steps.die_at = 0, None
    resumed = train(tmp_path, system)
    assert steps.made == 6 and summary(resumed)["history"] == summary(calm)["history"]
    assert_same_weights(calm / "model.pt", resumed / "model.pt")


@pytest.mark.parametrize("arch", toy.MODELS)
def test_raising_the_limit_continues_across_epochs(train, tmp_path, steps, arch):
    schedule = {"schedule": "inverse_sqrt" if arch == "transformer" else "fixed", "warmup_updates": 12}
    whole = train(tmp_path / "whole", toy.system(arch, max_updates=30, **schedule))
    train(tmp_path, toy.system(arch, max_updates=7, **schedule))
    steps.made = 0
    continued = train(tmp_path, toy.system(arch, max_updates=30, **schedule))
    assert steps.made == 23 and summary(continued)["history"][-1]["epoch"] > 2
    assert_same_weights(whole / "model.pt", continued / "model.pt")
    assert summary(train(tmp_path, toy.system(arch, max_updates=7, **schedule)))["stopped_at"] == 7
    assert steps.made == 23


def test_the_store_keeps_old_models_and_prunes_the_rest(train, prepared, tmp_path, steps):
    first = train(tmp_path, toy.system("lstm", max_updates=20, keep_updates=[0, 3]))
    (folder,) = (tmp_path / "store").iterdir()
    assert sorted(path.stem for path in folder.glob("*.pt")) == ["best-20", "last", "update-0", "update-20", "update-3"]
    assert sorted(path.stem for path in first.glob("*.pt")) == ["model", "update-0", "update-3"]
    before = (folder / "last.pt").read_bytes()
    data = shutil.copytree(prepared / "binary", tmp_path / "moved: data")
    train(tmp_path, toy.system("lstm", max_updates=20), data=data)
    assert steps.made == 20
    train(tmp_path, toy.system("lstm", lr=0.02))
    with (data / "dict.en.txt").open("a") as dictionary:
        dictionary.write("new 1\n")
    train(tmp_path, toy.system("lstm"), data=data)
    assert steps.made == 40 and len(list((tmp_path / "store").iterdir())) == 3
    assert (folder / "last.pt").read_bytes() == before


def test_a_lower_limit_never_gets_the_longer_model(train, tmp_path):
    short = train(tmp_path / "short", toy.system("lstm", max_updates=10, keep_updates=[4]))
    train(tmp_path, toy.system("lstm", max_updates=20))
    assert_same_weights(short / "model.pt", train(tmp_path, toy.system("lstm", max_updates=10)) / "model.pt")
    late = train(tmp_path, toy.system("lstm", max_updates=20, keep_updates=[4]))
    assert_same_weights(short / "update-4.pt", late / "update-4.pt")
    assert summary(late)["stopped_at"] == 20


def test_keys_in_the_store_never_change(train, tmp_path):
    """A new or renamed entry would make every user train again."""
    train(tmp_path, toy.system("lstm", max_updates=0))
    (folder,) = (tmp_path / "store").iterdir()
    key = json.loads((folder / "key.json").read_text())
    assert folder.name == hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:20]
    assert len(key.pop("data")) == 10
    assert key == {
        **{"format_version": 1, "direction": "en-de", "seed": 1, "arch": "lstm"},
        "model": toy.MODELS["lstm"] | {"layers": 2, "dropout": 0.1, "tie_output": False},
        "training": {
            **{"lr": 0.01, "schedule": "fixed", "warmup_updates": 0, "betas": [0.9, 0.999], "epsilon": 1e-8},
            **{"clip_norm": 0, "label_smoothing": 0, "batch_sentences": 16, "validate_every": 5},
        },
    }


def test_a_written_default_is_the_same_model(train, tmp_path, steps):
    train(tmp_path, toy.system("lstm"))
    train(tmp_path, toy.system("lstm", clip_norm=0, label_smoothing="0.0", betas=[0.9, "0.999"]))
    train(tmp_path, toy.system("lstm") | {"model": toy.MODELS["lstm"] | {"scaled": False}})
    assert steps.made == 10


@pytest.mark.parametrize("tied", [False, True])
def test_a_scaled_lstm_is_still_scaled_when_it_is_loaded(train, tmp_path, tied):
    shape = toy.MODELS["lstm"] | {"scaled": True, "tie_output": tied}
    folder = train(tmp_path, toy.system("lstm", max_updates=0) | {"model": shape})
    model = open_model(TrainedFolder(folder), "en-de")._model
    assert model.encoder.embed_tokens.weight.std().item() == pytest.approx(1)
    assert model.decoder.embed_tokens.weight.std().item() == pytest.approx(0.058 if tied else 1, abs=0.01)

    query, states, attention = torch.randn(1, 16), torch.randn(5, 1, 24), model.decoder.attention
    scores = states[:, 0] @ attention.input_proj.weight @ query[0] / 24**0.5
    torch.testing.assert_close(attention(query, states, None)[1][:, 0], scores.softmax(0))


def test_a_second_job_waits_for_the_folder(train, tmp_path, steps):
    train(tmp_path, toy.system("lstm"))
    second = threading.Thread(target=train, args=(tmp_path, toy.system("lstm", max_updates=12)))
    with FileLock(next((tmp_path / "store").iterdir()) / "lock"):
        second.start()
        second.join(2)
        assert second.is_alive() and steps.made == 10
    second.join()
    assert steps.made == 12


def test_a_validation_at_an_old_limit_does_not_count():
    history = [{"update": update, "valid_loss": loss} for update, loss in [(5, 3), (7, 1), (10, 2), (15, 2.5), (20, 2)]]
    assert Goal(5, 7).outcome(history) == (7, 7)
    assert Goal(5, None, 2).outcome(history) == (20, 10)
    assert Goal(5, 30, 3).outcome(history) is None


def test_gains_below_min_improvement_do_not_renew_the_patience_until_they_add_up():
    def outcome(losses, **settings):
        history = [{"update": update, "valid_loss": loss} for update, loss in enumerate(losses, 1)]
        return Goal(1, patience=3, **settings).outcome(history)

    creeping = [3, 2, 1.99, 1.98, 1.97, 1.96, 1.95]
    assert outcome(creeping) is None
    assert outcome(creeping, min_improvement=0.1) == (5, 5)  # the best weights are still those of the lowest loss
    assert outcome(creeping, min_improvement=0.025) is None
    assert outcome([3, 2, 1.95, 2.5, 2.5], min_improvement=0.1) == (5, 3)


def test_a_smaller_min_improvement_continues_the_stored_training(train, tmp_path, steps):
    def stopped_at(min_improvement):
        system = toy.system("lstm", max_updates=12, validate_every=2, patience=2, min_improvement=min_improvement)
        return summary(train(tmp_path, system))["stopped_at"]

    assert stopped_at(100) == steps.made == 6
    assert stopped_at(0) == steps.made == 12


@pytest.mark.parametrize("arch", ["lstm", "transformer"])
def test_mixed_precision_is_for_gpus_and_follows_float32(train, tmp_path, monkeypatch, arch):
    def loss(name, precision):
        return summary(train(tmp_path / name, toy.system(arch, precision=precision)))["history"][-1]["valid_loss"]

    in_float32 = loss("float32", "float32")
    assert loss("asked", "mixed") == in_float32
    monkeypatch.setattr("nmt_neighbors.train.trainer.uses_mixed_precision", lambda training: True)
    monkeypatch.setattr("torch.backends.mkldnn.enabled", False)  # oneDNN has no bfloat16 LSTM on most processors
    assert in_float32 != loss("forced", "mixed") == pytest.approx(in_float32, rel=0.02)


@pytest.mark.slow
def test_two_processes_make_the_same_updates_as_one(train, tmp_path):
    system = toy.system("lstm", max_updates=20, batch_sentences=11)  # 210 pairs, so one batch has a single row
    system["model"]["dropout"] = 0
    one = train(tmp_path / "one", system)
    train(tmp_path, system | {"training": system["training"] | {"processes": 2, "max_updates": 10}})
    two = train(tmp_path, system | {"training": system["training"] | {"processes": 2}})
    assert_same_weights(one / "model.pt", two / "model.pt", 1e-3)


def test_resubmission_lasts_as_long_as_checkpoints_advance(tmp_path):
    attempts, stalled = Attempts(tmp_path / "train.log"), []
    heartbeat(attempts.log).write_text("from an earlier run")
    for attempt, checkpoint in enumerate([None, None, "20", "40", None, None, "60"], 1):
        if checkpoint:
            heartbeat(attempts.log).write_text(checkpoint)
        attempts.note_start(attempt)
        attempts.note_start(attempt)
        stalled.append(attempts.stalled)
    assert stalled == [0, 1, 0, 0, 1, 2, 0] and attempts.advancing == 3
