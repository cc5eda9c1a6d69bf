"""Prompted language models, against transformers called on one sentence at a time."""

import contextlib
import functools
import itertools
import math

import language_models
import numpy as np
import pandas as pd
import pytest
import torch
import toy
import transformers as hf
import yaml
from families import sentence
from language_models import CHAT, FAMILIES, PLAIN

from nmt_neighbors.bundle.dump import dump
from nmt_neighbors.cli import main
from nmt_neighbors.config.load import load, resolve
from nmt_neighbors.contrastive.scoring import score
from nmt_neighbors.errors import InputError
from nmt_neighbors.models import causal, huggingface_load
from nmt_neighbors.models.abilities import Unfinished
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.sources import HuggingFaceFolder
from nmt_neighbors.workflow import needs

PAIRS = [*toy.pairs(5, seed=4), ("A {brace} and {source}.", "Eine {Klammer}."), ("5 dogs.", "5 Hunde.")]
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory, fetched):
    @functools.cache
    def folder(family):
        return (
            fetched("huggingface", SMOL, None)
            if family == "smol"
            else language_models.tiny(family, tmp_path_factory.mktemp(family))
        )

    return folder


def prompted(folder, prompt=PLAIN, direction="en-de", **settings):
    return open_model(HuggingFaceFolder(folder, prompt=prompt, **settings), direction)


class Plainly:
    """What a researcher would write."""

    def __init__(self, folder, chat, end):
        self.tokenizer = hf.AutoTokenizer.from_pretrained(folder)
        self.model = hf.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        self.chat, self.end = chat, end if chat else "\n"

    def text(self, source, target=None):
        prompt = (CHAT if self.chat else PLAIN).format(
            source=source, source_language="English", target_language="German"
        )
        if not self.chat:
            return prompt if target is None else f"{prompt} {target}"
        turns = [{"role": "user", "content": prompt}, {"role": "assistant", "content": target}][
            : 1 + (target is not None)
        ]
        text = self.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=target is None)
        return text if target is None else text[: text.rindex(self.end)]

    def cut(self, text):
        return self.tokenizer(text, add_special_tokens=not self.chat, return_offsets_mapping=True)

    @torch.no_grad()
    def states(self, text, own):
        """[layers, pieces, dimensions] of the pieces that overlap the last `own`, and have more than a space."""
        cut, first = self.cut(text), text.rindex(own)
        places = [
            n
            for n, (start, end) in enumerate(cut.offset_mapping)
            if text[max(start, first) : min(end, first + len(own))].strip()
        ]
        return torch.cat(self.model(torch.tensor([cut.input_ids]), output_hidden_states=True).hidden_states)[:, places]

    @torch.no_grad()
    def loss(self, source, target):
        ids, given = (
            self.cut(self.text(source, target) + self.end).input_ids,
            len(self.cut(self.text(source)).input_ids),
        )
        log_probabilities = self.model(torch.tensor([ids])).logits[0].log_softmax(-1)
        return -sum(float(log_probabilities[place - 1, ids[place]]) for place in range(given, len(ids)))

    def translation(self, source, beam):
        ids = torch.tensor([self.cut(self.text(source)).input_ids])
        limit = 3 * (ids.shape[1] - len(self.cut(self.text("a")).input_ids) + 1) + 20
        ends = [self.tokenizer.eos_token_id, *([self.tokenizer.convert_tokens_to_ids(self.end)] if self.chat else [])]
        stop = (
            {}
            if self.chat
            else {
                "stopping_criteria": [
                    lambda ids, _: torch.tensor(["\n" in self.tokenizer.decode(row[-1]) for row in ids])
                ]
            }
        )
        options = {"max_new_tokens": limit, "do_sample": False, "num_beams": beam, "eos_token_id": ends, **stop}
        written = self.model.generate(ids, attention_mask=torch.ones_like(ids), **options)[0, ids.shape[1] :].tolist()
        text = self.tokenizer.decode(written, skip_special_tokens=True)
        has_ended = bool(set(written) & set(ends)) or (not self.chat and "\n" in text)
        return " ".join((text if self.chat else text.split("\n")[0]).split()), has_ended


@pytest.mark.parametrize(
    "family, chat",
    [*itertools.product(FAMILIES, (False, True)), ("smol", True), pytest.param("smol", False, marks=pytest.mark.slow)],
)
def test_states_scores_and_translations_equal_those_of_transformers(folder_of, family, chat, tmp_path):
    folder, pairs = folder_of(family), PAIRS[-3:] if family == "smol" else PAIRS
    plainly = Plainly(folder, chat, "<|im_end|>" if family == "smol" else FAMILIES[family][1])
    model = prompted(folder, CHAT if chat else PLAIN, chat=chat)
    assert model._model._resumes and model._model._selects_layers and len(model._model._start) > 5

    layers = [0, 1, model.depth]
    sources = [sentence(source) for source, _ in pairs]
    targets = [sentence(target, "de")._replace(source=sentence(source)) for source, target in pairs]
    for side, (part, text) in enumerate([(model, sources), (model.decoder(), targets)]):
        dump(part, text, layers, {}, tmp_path / str(side))
        expected = torch.cat([plainly.states(plainly.text(*pair[: side + 1]), pair[side]) for pair in pairs], 1).numpy()
        for layer in layers:
            states = np.load(tmp_path / f"{side}/layer-{layer}/states.npy")
            assert (np.linalg.norm(states - expected[layer], axis=1) < 1e-4 * np.linalg.norm(states, axis=1)).all()
        tokens = pd.read_parquet(tmp_path / f"{side}/layer-0/tokens.parquet").query("sentence == 0")
        assert tokens.drop_duplicates("word_index")["word"].tolist()[:2] == text[0].words[:2]

    # Variants that differ at the start, at the end, and by being a start of the reference
    variants = [[target, f"Ein {target}", f"{target[:-1]} nicht.", target.split()[0]] for _, target in pairs]
    entries = [
        {"source": source, "reference": own[0], "errors": [{"contrastive": each} for each in own[1 : 1 + number % 4]]}
        for number, ((source, _), own) in enumerate(zip(pairs, variants, strict=True))
    ]
    for some in (entries, entries[:1], [entries[1] | {"errors": [{"contrastive": variants[1][2]}]}]):
        lines = [
            (entry["source"], line)
            for entry in some
            for line in [entry["reference"], *(e["contrastive"] for e in entry["errors"])]
        ]
        assert score(model, some, normalize=False) == pytest.approx([plainly.loss(*line) for line in lines], rel=1e-4)

    lines = [source for source, _ in pairs[: 1 if family == "smol" else None]]
    for beam in (1,) if family == "smol" else (1, 2):
        found = [(line, not isinstance(line, Unfinished)) for line in model.translate([*lines, lines[0]], beam)]
        assert found[:-1] == [plainly.translation(line, beam) for line in lines] and found[-1] == found[0]


def test_a_model_without_a_usable_cache_gives_the_same_numbers(folder_of, monkeypatch):
    entries = [
        {"source": source, "reference": target, "errors": [{"contrastive": f"{target} Ja."}]}
        for source, target in PAIRS
    ]
    expected = score(prompted(folder_of("llama")), entries, True)
    monkeypatch.setattr(causal.Causal, "_can_resume", lambda *_: False)
    assert score(prompted(folder_of("llama")), entries, True) == pytest.approx(expected, rel=1e-5)


def test_the_shared_start_is_read_once_and_logits_and_layers_are_few(folder_of, monkeypatch):
    model, read, positions, kept = prompted(folder_of("llama")), [], [], []
    inner = model._model.model
    inner.get_input_embeddings().register_forward_hook(lambda _, given, out: read.append(given[0].numel()))
    inner.lm_head.register_forward_hook(lambda _, given, out: positions.append(out.shape[0] * out.shape[1]))
    pairs = list(dict.fromkeys(toy.pairs(80)))
    entries = [
        {"source": source, "reference": target, "errors": [{"contrastive": f"{target} Ja."}]}
        for source, target in pairs
    ]
    score(model, entries, True)
    whole = sum(len(sum(model.pair_ids(*pair), ())) for pair in pairs) * 2
    assert sum(read) < whole / 2 and max(positions) <= 256 < sum(positions) / 3

    inner.register_forward_hook(lambda _, given, out: kept.append(sum(each is not None for each in out.hidden_states)))
    model.encode([model.reader.read(sentence(pairs[0][0]))], [1])
    assert kept == [1]


def test_a_literal_end_of_turn_is_text_and_a_long_line_is_counted(folder_of, tmp_path):
    model, long = prompted(folder_of("llama"), CHAT, chat=True), "dog " * 390
    end = model._prompter.tokenizer.convert_tokens_to_ids("<|eot|>")
    context, target = model.pair_ids("A <|eot|> b", "C <|eot|> d")
    assert context.count(end) == 1 and target.index(end) == len(target) - 1
    dump(model, [sentence("A <|eot|> b"), sentence(long)], [0], {}, tmp_path / "out")
    assert '"too_long": 1' in (tmp_path / "out/layer-0/meta.json").read_text()
    assert model.translate([long, ""], 1) == [None, ""]
    assert score(model, [{"source": "A", "reference": "B", "errors": [{"contrastive": long}]}], True) == [math.inf] * 2
    with pytest.raises(InputError, match="the prompt alone is too long"):
        prompted(folder_of("llama"), long * 2 + "{source}")


def test_the_control_is_drawn_without_loading_the_weights(folder_of, monkeypatch):
    reading = prompted(folder_of("llama")).reader.read(sentence("The dog sleeps."))
    trained = prompted(folder_of("llama")).encode([reading], [2])[0][0]
    monkeypatch.setattr(huggingface_load, "_trained", None)
    one, other = (prompted(folder_of("llama"), untrained=True).encode([reading], [2])[0][0] for _ in range(2))
    assert np.array_equal(one, other) and not np.allclose(one, trained, atol=0.1)


@pytest.mark.parametrize("untrained", [False, True])
def test_a_model_that_is_spread_over_devices_gives_the_same_numbers(folder_of, monkeypatch, tmp_path, untrained):
    """A layer on the disk goes through the same hooks of accelerate's as one on another GPU."""
    entries = [{"source": source, "reference": target, "errors": []} for source, target in PAIRS]
    expected = score(prompted(folder_of("llama"), untrained=untrained), entries, True)
    assert huggingface_load._placement(HuggingFaceFolder(tmp_path, gpus=2), "cuda")["device_map"] == "auto"
    places = dict.fromkeys(("model.embed_tokens", "model.layers.0", "model.norm", "model.rotary_emb", "lm_head"), "cpu")
    spread = {"dtype": torch.float32, "device_map": places | {"model.layers.1": "disk"}, "offload_folder": tmp_path}
    monkeypatch.setattr(huggingface_load, "_placement", lambda *_: spread)
    monkeypatch.setattr(huggingface_load, "_without_adapter", contextlib.nullcontext)  # whose files must stay
    model = prompted(folder_of("llama"), untrained=untrained, gpus=2)
    assert "disk" in model._model.model.hf_device_map.values()
    assert score(model, entries, True) == pytest.approx(expected, rel=1e-5)


def test_a_jobs_memory_follows_the_weights_in_their_precision(tmp_path):
    (tmp_path / "config.json").write_text('{"dtype": "bfloat16"}')
    with (tmp_path / "model-00001-of-00001.safetensors").open("wb") as stream:
        stream.truncate(14 * 10**9)  # seven billion parameters, in a file that takes no room

    def asked(**settings):
        need = needs.of_model(HuggingFaceFolder(tmp_path, **settings), (2500, 8000), (30, 600))
        return need.amount("mem_mb", needs.megabytes([tmp_path]), 1, 0) / 1000, need.gpus

    assert asked(dtype="bfloat16") == (pytest.approx(21.5), 1) and asked(gpus=2) == (pytest.approx(39), 2)


@pytest.mark.parametrize(
    "settings, direction, message",
    [
        ({"prompt": "Translate:"}, "en-de", "needs {source}"),
        ({"prompt": "{source} into {target_lang}"}, "en-de", "{target_lang}; did you mean 'target_language'"),
        ({"prompt": '{"a": 1} {source}'}, "en-de", "write {{ or }}"),
        ({"prompt": "{source} }"}, "en-de", "without its partner"),
        ({"prompt": PLAIN}, "en", "needs directions with a target language"),
        ({"chat": "true"}, "en-de", "`chat` needs a `prompt`"),
        ({"prompt": PLAIN, "prefix": "a"}, "en-de", "either `prompt`"),
    ],
)
def test_a_faulty_prompt_is_refused_with_the_config(settings, direction, message):
    config = {"name": "a", "directions": [direction], "corpus": {"heldout": {"files": {"en": "a"}}}}
    (problem,) = resolve([config | {"systems": {"lm": {"huggingface": {"model": "b", **settings}}}}]).problems
    assert message in problem


def test_models_that_cannot_take_the_prompt_are_refused(folder_of, tmp_path):
    folder = language_models.tiny("llama", tmp_path / "base")
    (folder / "chat_template.jinja").unlink()
    with pytest.raises(InputError, match="has no chat template"):
        prompted(folder, chat=True)
    with pytest.raises(InputError, match="give it as language_codes.qqq"):
        prompted(folder, direction="en-qqq")
    assert "Elvish" in prompted(folder, direction="en-qqq", language_codes={"qqq": "Elvish"})._prompter.frame.prompt
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    hf.BertForMaskedLM(hf.BertConfig(vocab_size=400, initializer_range=0.5, **sizes)).save_pretrained(folder)
    with pytest.raises(InputError, match="sees later words"):
        prompted(folder)


@pytest.mark.parametrize("has_template", [True, False])
def test_init_writes_a_prompt_that_works(tmp_path, monkeypatch, has_template):
    monkeypatch.chdir(tmp_path)
    folder = language_models.tiny("qwen2", tmp_path / "lm")
    if not has_template:
        (folder / "chat_template.jinja").unlink()
    files = toy.write(tmp_path, "text", 60)["files"]
    assert (
        main(
            ["init", "--model", "./lm", "--text", files["en"], "--translation", files["de"], "--translation-lang", "de"]
        )
        == 0
    )
    config = load([yaml.safe_load((tmp_path / "config.yaml").read_text())])
    model = config.systems["lm"].huggingface
    assert (
        bool(model.chat) == has_template
        and "{target_language}" in model.prompt
        and config.across
        and config.corpus.test
    )
    assert main(["check"]) == 0
