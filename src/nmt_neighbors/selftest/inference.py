"""Checks of dumping, translating and scoring: in batches on the device, against one sentence at a time on the CPU."""

from pathlib import Path
from typing import Any

import numpy as np

from nmt_neighbors.bundle.dump import dump
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.contrastive import scoring
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.reading import Sentence
from nmt_neighbors.models.sources import HuggingFaceFolder, TrainedFolder
from nmt_neighbors.selftest import grammar
from nmt_neighbors.selftest.bench import Bench, require, require_close

_TOLERANCE = 2e-5  # float32 stays well within it, and TF32 does not
_PAIRS = grammar.pairs(16, seed=1)


def _tiny_t5(folder: Path) -> None:
    import tokenizers
    import torch
    import transformers

    words = sorted({word for pair in grammar.trees(700) for tree in pair for word in grammar.words(tree)})
    vocabulary = {word: index for index, word in enumerate(["<pad>", "</s>", "<unk>", *words])}
    splitter = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    splitter.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    specials = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=splitter, **specials).save_pretrained(folder)
    torch.manual_seed(1)
    sizes = {"d_model": 64, "d_kv": 32, "d_ff": 128, "num_layers": 2, "num_heads": 2}
    config = transformers.T5Config(vocab_size=len(vocabulary), decoder_start_token_id=0, **sizes)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)


def _models(bench: Bench, kind: str) -> tuple[Any, Any]:
    """The same weights on the device and on the CPU. `kind` is an architecture, or "huggingface"."""
    source: HuggingFaceFolder | TrainedFolder
    if kind == "huggingface":
        folder = bench.folder / "t5"
        if not (folder / "model.safetensors").exists():
            _tiny_t5(folder)
        source = HuggingFaceFolder(folder)
    else:
        from nmt_neighbors.selftest.training import cpu_model

        source = TrainedFolder(cpu_model(bench, kind))
    return open_model(source, "en-de", bench.device), open_model(source, "en-de", "cpu")


def check_states(bench: Bench, kind: str) -> str:
    model, reference = _models(bench, kind)
    text = [Sentence.of_words(grammar.words(english)) for english, _ in grammar.trees(40, seed=1)]
    target = bench.folder / f"{kind}-bundles"
    dump(model, text, ["all"], {}, target)
    readings = list(map(reference.reader.read, text))
    errors = []
    for layer in range(reference.depth + 1):
        expected = np.concatenate([reference.encode([reading], [layer])[0][0] for reading in readings])
        states = read_bundle(target / f"layer-{layer}").states
        errors.append(require_close(f"layer {layer}", states, expected, _TOLERANCE))
    return f"{len(errors)} layers within {max(errors):.0e}"


def check_translations(bench: Bench, kind: str) -> str:
    model, reference = _models(bench, kind)
    sources = sorted((english for english, _ in _PAIRS), key=len)
    # In one batch on both sides, since a batch's longest sentence sets the limit on the length of a translation
    translations, expected = model.translate(sources, beam=3), reference.translate(sources, beam=3)
    same = sum(ours == theirs for ours, theirs in zip(translations, expected, strict=True))
    require(any(translations), "every translation is empty")
    require(same >= len(sources) - 1, f"only {same} of {len(sources)} are the CPU's")  # a near tie may turn one
    return f"{same} of {len(sources)} are the CPU's"


def check_scores(bench: Bench, kind: str) -> str:
    model, reference = _models(bench, kind)
    entries = [
        {"source": english, "reference": german, "errors": [{"contrastive": german.replace("Der", "den")}]}
        for english, german in _PAIRS
    ]
    scores = scoring.score(model, entries, normalize=True)
    expected = scoring.score(reference, entries, normalize=True, batch_pieces=1)
    return f"{len(scores)} scores within {require_close('the scores', scores, expected, _TOLERANCE):.0e}"
