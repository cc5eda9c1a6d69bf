"""What only a card shows. These run on a real GPU where there is one, and test_pretend_gpu.py runs them in CI."""

import contextlib
import sys

import numpy as np
import pytest
import torch
import toy
from trainers import gradients_of, trainer_for

from nmt_neighbors import InputError
from nmt_neighbors.cli import main
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.sources import TrainedFolder

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
PRETEND = sys.modules.get("pretend_tensor")
every_arch = pytest.mark.parametrize("arch", toy.MODELS)


@contextlib.contextmanager
def without_waiting():
    if PRETEND:
        before = PRETEND.State.waits
        yield
        assert PRETEND.State.waits == before
        return
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


@every_arch
def test_an_update_does_not_wait_for_the_gpu(prepared, arch):
    trainer = trainer_for(prepared, toy.system(arch, clip_norm=1), "cuda")
    batch = next(trainer.batches.endless(0))
    trainer.train_step(batch)  # in which fairseq builds its cached tensors
    with without_waiting():
        trainer.train_step(batch)
    assert 0 < trainer.take_loss() < 30


def test_the_recurrent_encoder_stays_out_of_float16(prepared):
    encoder = trainer_for(prepared, toy.system("lstm"), "cuda").model.encoder
    with torch.autocast("cuda", torch.bfloat16):
        assert encoder(torch.tensor([[5, 6, 2]], device="cuda"))[0].dtype == torch.float32


def test_dumping_uses_neither_tf32_nor_cudnns_attention(trained):
    folder = trained("lstm")
    torch.backends.cudnn.allow_tf32 = True
    torch.backends.cuda.enable_cudnn_sdp(True)
    open_model(TrainedFolder(folder), "en-de", "cuda")
    assert not torch.backends.cudnn.allow_tf32 and not torch.backends.cuda.cudnn_sdp_enabled()


def test_analyze_parses_on_the_gpu(example, tmp_path, monkeypatch, capsys):
    def refuse(parser, language, text, device, threads):
        raise InputError(f"{parser.kind} on {device}")

    monkeypatch.setattr("nmt_neighbors.annotate.parsers.Parser.open", refuse)
    monkeypatch.setattr("nmt_neighbors.analysis.local.fetch_all", lambda cache: None)
    for name in ("states.npy", "tokens.tsv"):
        (tmp_path / name).symlink_to(example / "bundle" / name)
    options = ["--lang", "en", "--lexicon", "none", "--parser", "stanza", "--device", "gpu", "--out", str(tmp_path)]
    assert main(["analyze", str(tmp_path), *options]) == 1
    assert "stanza on cuda" in capsys.readouterr().err


@pytest.mark.skipif(PRETEND is not None, reason="the pretend GPU has no limit on its memory")
@pytest.mark.parametrize("arch", ["lstm", "transformer"])
def test_a_batch_that_overflows_a_real_gpu_is_split(prepared, arch, caplog):
    system = toy.system(arch, precision="float32", batch_sentences=4000)
    system["model"] |= {"embed_dim": 512, "dropout": 0}
    trainer = trainer_for(prepared, system, "cuda")
    sample = trainer.batches.collate(np.tile(trainer.batches.rows[0], 40)).sample
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    idle = torch.cuda.memory_reserved()
    trainer.passes.backward(sample, 1)
    whole, needed = gradients_of(trainer), torch.cuda.max_memory_reserved() - idle
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((idle + needed / 2) / torch.cuda.mem_get_info()[1])
    try:
        trainer.passes.backward(sample, 1)
        assert np.linalg.norm(gradients_of(trainer) - whole) < 1e-3 * np.linalg.norm(whole)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "out of memory" in caplog.text
