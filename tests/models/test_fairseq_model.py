import argparse
import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import toy

from nmt_neighbors import InputError
from nmt_neighbors.bundle import dump
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.reading import Sentence
from nmt_neighbors.models.sources import FairseqFiles, TrainedFolder


def read(model, text):
    return model.reader.read(Sentence.of_words(text.split()))


def fairseq_cli(tool, *options):
    program = f"import nmt_neighbors.toolkit.plugin, fairseq_cli.{tool} as tool; tool.cli_main()"
    return subprocess.run(
        [sys.executable, "-c", program, *map(str, options)], check=True, capture_output=True, text=True
    ).stdout


@pytest.fixture(scope="module")
def stock(prepared, tmp_path_factory):
    """A stock bidirectional LSTM from fairseq's own command, as a user would bring it."""
    folder, data = tmp_path_factory.mktemp("stock"), prepared / "binary"
    options = (
        "-s en -t de --arch lstm --encoder-bidirectional --encoder-layers 2 --decoder-layers 2 --encoder-embed-dim 8"
    )
    options += " --decoder-embed-dim 8 --decoder-out-embed-dim 8"
    options += " --optimizer adam --batch-size 8 --max-update 2 --num-workers 0"
    fairseq_cli("train", data, *options.split(), "--save-dir", folder)
    files = {"checkpoint": folder / "checkpoint_last.pt", "bpe_codes": prepared / "codes"}
    return files | {"source_dict": data / "dict.en.txt", "target_dict": data / "dict.de.txt"}


@pytest.fixture(params=[*toy.MODELS, "stock"])
def model(request, trained):
    if request.param == "stock":
        return open_model(FairseqFiles(**request.getfixturevalue("stock")), "en-de")
    return open_model(TrainedFolder(trained(request.param)), "en-de")


def test_batched_states_equal_single_ones(model):
    sentences = [read(model, text) for text in ("The dog", "The old king sees the tree .", "river")]
    layers = list(range(model.depth + 1))
    together = model.encode(sentences, layers)
    for index, sentence in enumerate(sentences):
        for layer, (alone,) in enumerate(model.encode([sentence], layers)):
            assert len(alone) == len(sentence.tokens)
            np.testing.assert_allclose(together[layer][index], alone, atol=1e-5)


def test_the_top_layer_is_what_the_decoder_sees(model):
    sentence = read(model, "The old king sees the tree .")
    out = model._model.encoder(*model._pad([sentence.ids], left=True))
    top = (out["encoder_out"][0] if isinstance(out, dict) else out[0]).squeeze().detach()
    np.testing.assert_allclose(model.encode([sentence], [model.depth])[0][0], top[:-1], atol=1e-5)


PAIRS = [("The dog", "Der alte König sieht den Hund ."), ("The old king sees the tree .", "Der Hund")]


def read_pair(decoder, source, target):
    return decoder.reader.read(Sentence.of_words(target.split())._replace(source=Sentence.of_words(source.split())))


def test_a_decoders_top_layer_gives_the_models_own_logits(model):
    decoder, inner = model.decoder(), model._model.decoder
    readings = [read_pair(decoder, *pair) for pair in PAIRS]
    layers = decoder.encode(readings, list(range(decoder.depth + 1)))
    assert decoder.depth == model.depth
    for index, (source, target) in enumerate(PAIRS):
        fed, given = model.source_ids(source), model.target_ids(target)
        with torch.no_grad():
            logits = model._model(torch.tensor([fed]), torch.tensor([len(fed)]), torch.tensor([[2, *given[:-1]]]))[0]
            output_layer = inner.fc3 if hasattr(inner, "fc3") else inner.output_layer
            np.testing.assert_allclose(output_layer(torch.tensor(layers[-1][index])), logits[0, 1:], atol=1e-4)
        for layer, (alone,) in enumerate(decoder.encode([readings[index]], list(range(decoder.depth + 1)))):
            np.testing.assert_allclose(layers[layer][index], alone, atol=1e-5)


def test_a_later_word_moves_no_earlier_state_of_a_decoder(model):
    decoder = model.decoder()
    one, other = (read_pair(decoder, "The dog", f"Der Hund sieht {last}") for last in ("den", "Der"))
    for ours, theirs in decoder.encode([one, other], list(range(decoder.depth + 1))):
        np.testing.assert_allclose(ours[:-1], theirs[:-1], atol=1e-6)
        assert abs(ours[-1] - theirs[-1]).max() > 1e-4


def test_each_half_reads_in_one_direction(trained):
    model = open_model(TrainedFolder(trained("lstm")), "en-de")
    lines = ("The sees the old .", "The sees the old the", "the sees the old .")
    (base, new_last, new_first) = model.encode([read(model, line) for line in lines], [2])[0]
    forward, backward = (slice(*model.parts(2)[name]) for name in ("forward", "backward"))
    np.testing.assert_allclose(base[:-1, forward], new_last[:-1, forward], atol=1e-7)
    np.testing.assert_allclose(base[1:, backward], new_first[1:, backward], atol=1e-7)
    assert abs(base - new_last)[-2, backward].max() > 1e-4 and abs(base - new_first)[1, forward].max() > 1e-4


def test_a_stock_lstm_has_no_halves_and_says_why(stock):
    model = open_model(FairseqFiles(**stock), "en-de")
    assert model.parts(2) == {} and "No direction-wise table" in model.notes[0]
    assert model.embeddings({"the", "<unk>"})[0] == ["the"]


@pytest.mark.parametrize("arch", toy.MODELS)
def test_translations_equal_fairseq_generate(trained, prepared, arch, tmp_path):
    options = "-s en -t de --gen-subset valid --beam 2 --max-len-a 2 --max-len-b 10"
    options += " --batch-size 1 --num-workers 0 --remove-bpe"
    fairseq_cli(
        "generate",
        prepared / "binary",
        *options.split(),
        "--path",
        trained(arch) / "model.pt",
        "--results-path",
        tmp_path,
    )
    rows = [
        line.split("\t") for line in (tmp_path / "generate-valid.txt").read_text().split("\n") if line.startswith("D-")
    ]
    theirs = [text.replace(" ", "").removesuffix("@@") for _, _, text in sorted(rows, key=lambda row: int(row[0][2:]))]
    model = open_model(TrainedFolder(trained(arch)), "en-de")
    lines = (prepared / "valid.en").read_text().splitlines()
    assert [model.translate([line], 2)[0].replace(" ", "") for line in lines] == theirs
    assert model.translate(["", "the " * 2000], 1) == ["", None]


def test_bundles_stay_aligned_and_count_what_is_odd(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(dump, "_BATCH_PIECES", 10)
    model = open_model(TrainedFolder(trained("lstm")), "en-de")
    lines = ["The dog @@ </s> NA", "", "the " * 2000, "The old mountain sees the tree .", "dog"]
    text = [Sentence.of_words(line.split()) for line in lines]
    dump.dump(model, text, ["all"], {}, tmp_path / "out")
    for layer in range(3):
        loaded = read_bundle(tmp_path / f"out/layer-{layer}")
        assert loaded.sentences() == {number: lines[number].split() for number in (0, 3, 4)}
        expected = [model.encode([read(model, lines[number])], [layer])[0][0] for number in (0, 3, 4)]
        np.testing.assert_allclose(loaded.states, np.concatenate(expected), atol=1e-6)
        assert list(loaded.parts) == ["full", "forward", "backward"][: 3 if layer else 1]
    counts = json.loads((tmp_path / "out/layer-0/meta.json").read_text())["counts"]
    assert (counts["empty"], counts["too_long"], counts["unknown_pieces"]) == (
        1,
        1,
        (~loaded.tokens["token"].isin(loaded.vocab)).sum(),
    )
    assert counts["unknown_pieces"] > 0 and not {"<pad>", "</s>", "<s>", "<unk>"} & set(loaded.vocab)
    dump.dump(model, text, ["top"], {}, tmp_path / "half", "float16")
    np.testing.assert_array_equal(
        read_bundle(tmp_path / "half/layer-2").states, loaded.states.astype(np.float16), strict=True
    )
    with pytest.raises(InputError, match="layers 0 to 2, not 5"):
        dump.dump(model, text, [5], {}, tmp_path / "out")


def test_a_checkpoint_cannot_run_code(trained, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    folder = trained("convs2s")
    state = torch.load(folder / "model.pt")
    options = vars(state["cfg"]["model"]) | {"encoder_layers": f"__import__('os').mkdir({str(tmp_path / 'ran')!r})"}
    for tampered in ({"extra": MakesAFolder()}, {"cfg": state["cfg"] | {"model": argparse.Namespace(**options)}}):
        torch.save(state | tampered, tmp_path / "bad.pt")
        with pytest.raises(InputError, match="bad.pt is refused"):
            open_model(FairseqFiles(tmp_path / "bad.pt", folder / "source.dict", folder / "target.dict"), "en-de")
        assert not (tmp_path / "ran").exists()


def test_wrong_companions_are_named(stock):
    with pytest.raises(InputError, match="dict.de.txt has .* symbols but the encoder"):
        open_model(FairseqFiles(**stock | {"source_dict": stock["target_dict"]}), "en-de")
    with pytest.raises(InputError, match="bpe_codes"):
        open_model(FairseqFiles(**stock | {"bpe_codes": None}), "en-de")
