"""Checkpoints from fairseq's own commands, for each of its translation tasks, against fairseq-generate."""

import argparse
import json
import re
import subprocess
import sys

import numpy as np
import pytest
import torch
import toy

from nmt_neighbors import InputError
from nmt_neighbors.corpus import words
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.reading import Sentence
from nmt_neighbors.models.sources import FairseqFiles

# Several commands in one process, since importing takes longer than they do
COMMANDS = """
import importlib, json, sys
import nmt_neighbors.toolkit.plugin
for tool, *options in json.loads(sys.argv[1]):
    sys.argv[1:] = options
    importlib.import_module(f"fairseq_cli.{tool}").cli_main()
"""
SIZES = " ".join(
    f"--{side}-{name}"
    for side in ("encoder", "decoder")
    for name in ("layers 1", "embed-dim 32", "ffn-embed-dim 32", "attention-heads 2")
)
TRAINING = f"{SIZES} --optimizer adam --lr 0.01 --batch-size 32 --dropout 0"
TRAINING += " --num-workers 0 --data-buffer-size 0 --no-epoch-checkpoints"
MULTILINGUAL = "--task translation_multi_simple_epoch --lang-pairs en-de,de-en"
PAIRS = toy.pairs(306)[300:]


def fairseq(folder, *commands):
    program = [sys.executable, "-c", COMMANDS, json.dumps([command.split() for command in commands])]
    done = subprocess.run(program, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    for name, pairs in {"train": toy.pairs(300), "test": PAIRS}.items():
        for language, side in zip(("en", "de"), zip(*pairs, strict=True), strict=True):
            (folder / f"{name}.{language}").write_text("".join(f"{line[:-1]} .\n" for line in side))
    (folder / "languages").write_text("fr\nen\nde\n")
    sets = "--trainpref train --validpref test --testpref test"
    fairseq(folder, f"preprocess -s en -t de {sets} --joined-dictionary --destdir data")
    return folder


def opened(folder, checkpoint, direction="en-de", **settings):
    dictionary = folder / "data/dict.en.txt"
    return open_model(FairseqFiles(checkpoint / "checkpoint_last.pt", dictionary, dictionary, **settings), direction)


def rows(path, kind):
    found = re.findall(rf"(?m)^{kind}-(\d+)\t(?:.*\t)?(.*)$", (path / "generate-test.txt").read_text())
    return [text for _, text in sorted(found)]


@pytest.mark.parametrize(
    "task, given",
    [
        (f"{MULTILINGUAL} --encoder-langtok src --decoder-langtok", 1),
        (f"{MULTILINGUAL} --encoder-langtok src --decoder-langtok --lang-tok-replacing-bos-eos --langs en,de,fr", 0),
        pytest.param(
            f"{MULTILINGUAL} --encoder-langtok tgt --lang-tok-style mbart --lang-dict languages",
            0,
            marks=pytest.mark.slow,
        ),
        pytest.param("--task translation -s en -t de --truncate-source", 0, marks=pytest.mark.slow),
    ],
    ids=["both tags", "tags for the end symbols", "the target's tag on the source", "translation"],
)
def test_translations_and_scores_equal_fairseqs(folder, tmp_path, task, given):
    generate = f"generate data {task} -s en -t de --path {tmp_path}/checkpoint_last.pt --num-workers 0"
    fairseq(
        folder,
        f"train data {task} --arch transformer {TRAINING} --max-update 80 --disable-validation --save-dir {tmp_path}",
        f"{generate} --beam 2 --batch-size 1 --max-len-a 2 --max-len-b 10 --results-path {tmp_path}/beam",
        f"{generate} --score-reference --results-path {tmp_path}/scores",
    )
    settings = {"lang_dict": folder / "languages"} if "--lang-dict" in task else {}
    model, (english, german) = opened(folder, tmp_path, **settings), zip(*PAIRS, strict=True)
    theirs = [words.joined(line.split(), "de") for line in rows(tmp_path / "beam", "H")]
    assert [model.translate([line], 2)[0] for line in english] == theirs and theirs[0].startswith("Der ")

    for source, target, logs in zip(english, german, rows(tmp_path / "scores", "P"), strict=True):
        (ours,) = model.losses(model.read_sources([model.source_ids(source)]), [0], [model.target_ids(target)])
        assert ours == pytest.approx(-np.log(2) * sum(map(float, logs.split()[given:])), abs=2e-3)

    decoder, pair = (
        model.decoder(),
        Sentence.of_words(["Der", "Hund"])._replace(source=Sentence.of_words(["The", "dog"])),
    )
    assert [token.piece for token in model.reader.read(pair.source).tokens] == ["The", "dog"]
    fed = decoder.reader.read(pair)
    assert [model._task.target_dictionary[fed.ids[token.place]] for token in fed.tokens] == ["Der", "Hund"]

    if settings:
        with pytest.raises(InputError, match="--lang-dict languages: give that file as `lang_dict`"):
            opened(folder, tmp_path)
        with pytest.raises(InputError, match="is told the target language"):
            opened(folder, tmp_path, "en", **settings)
    if "--langs" in task:
        assert "zero-shot" in opened(folder, tmp_path, "en-fr").notes[0]
        with pytest.raises(InputError, match="no language 'it'"):
            opened(folder, tmp_path, "it-de")


OTHER_TASKS = {
    "multilingual_translation": "--lang-pairs en-de --arch multilingual_transformer",
    "translation_from_pretrained_xlm": "-s en -t de --arch transformer",
    "translation_lev": "-s en -t de --arch nonautoregressive_transformer --criterion nat_loss --noise full_mask",
    "online_backtranslation": "--mono-langs en,de --valid-lang-pairs en-de --arch transformer",
}
# fairseq 0.12.2's own release fails to train these, so its parser's options are put into another task's checkpoint.
BROKEN_TASKS = ["semisupervised_translation", "translation_from_pretrained_bart", "simul_text_to_text"]


@pytest.mark.slow
@pytest.mark.parametrize("task", OTHER_TASKS)
def test_any_other_task_is_refused_by_name(folder, tmp_path, task):
    if task == "online_backtranslation":  # which wants one dictionary, and each language's text in a folder
        (folder / "data/dict.txt").write_text((folder / "data/dict.en.txt").read_text())
        mono = "preprocess --only-source --srcdict data/dict.txt --trainpref train.{0} --destdir data/{0}"
        fairseq(folder, mono.format("en"), mono.format("de"))
    options = f"--task {task} {OTHER_TASKS[task]} {TRAINING} --max-update 1 --disable-validation"
    fairseq(folder, f"train data {options} --save-dir {tmp_path}")
    with pytest.raises(InputError, match=f"trained with the task '{task}'"):
        opened(folder, tmp_path)


@pytest.mark.parametrize("task", BROKEN_TASKS)
def test_so_are_those_that_fairseq_cannot_train(trained, tmp_path, task):
    folder = trained("transformer")
    from fairseq import options
    from fairseq.dataclass.utils import convert_namespace_to_omegaconf

    parsed = options.parse_args_and_arch(
        options.get_training_parser(), f"data --task {task} --arch transformer".split()
    )
    state, stored = torch.load(folder / "model.pt"), convert_namespace_to_omegaconf(parsed).task
    state["cfg"]["task"] = stored if isinstance(stored, argparse.Namespace) else dict(stored)
    torch.save(state, tmp_path / "model.pt")
    with pytest.raises(InputError, match=f"trained with the task '{task}'"):
        open_model(FairseqFiles(tmp_path / "model.pt", folder / "source.dict", folder / "target.dict"), "en-de")


@pytest.mark.parametrize(
    "section, stored, direction, message",
    [
        ("task", {"prepend_bos": True}, "en-de", "the option prepend_bos"),
        ("task", {}, "de-en", "translates en-de, not de-en"),
        ("bpe", {"_name": "gpt2"}, "en-de", "--bpe gpt2"),
    ],
)
def test_an_option_that_is_not_reproduced_is_refused_by_name(trained, tmp_path, section, stored, direction, message):
    folder = trained("transformer")
    state = torch.load(folder / "model.pt")
    state["cfg"][section] = dict(state["cfg"][section] or {}) | stored
    torch.save(state, tmp_path / "model.pt")
    files = FairseqFiles(tmp_path / "model.pt", folder / "source.dict", folder / "target.dict", folder / "bpe.codes")
    with pytest.raises(InputError, match=message):
        open_model(files, direction)
