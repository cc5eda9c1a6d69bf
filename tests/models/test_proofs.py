"""A Hugging Face model is used only as far as its batches, weights and languages are accounted for."""

import json
import shutil

import every_type
import families
import numpy as np
import peft
import pytest
import safetensors.torch
import tokenizers
import torch
import transformers as hf
from every_type import LINES, ids_of
from families import pieces_of, sentence

from nmt_neighbors import InputError
from nmt_neighbors.bundle.dump import dump
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.config.load import load
from nmt_neighbors.models import guard
from nmt_neighbors.models.batches import batches, safe_batching
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.reading import Sentence
from nmt_neighbors.models.sources import HuggingFaceFolder
from nmt_neighbors.workflow.experiment import Experiment

TEXT = [Sentence.of_words(line.split()) for line in LINES]


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


def top_layer(source, folder, direction="en"):
    model = open_model(source, direction)
    dump(model, TEXT, ["top"], {}, folder / "out")
    return np.array(read_bundle(folder / f"out/layer-{model.depth}").states)


def line_by_line(model, folder, inputs=lambda ids: {}):
    """Without each line's end symbol."""
    outs = (model(input_ids=(ids := ids_of(folder, line)), **inputs(ids)) for line in LINES)
    return np.concatenate([out.last_hidden_state[0, :-1] for out in outs])


def edit_weights(path, change):
    weights = safetensors.torch.load_file(path)
    change(weights)
    safetensors.torch.save_file(weights, path, {"format": "pt"})


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture
def built(tmp_path):
    def build(name, **settings):
        folder = tmp_path / name
        model = every_type.build(name, folder, settings)
        return folder, model

    return build


@pytest.mark.parametrize(
    "name, expected", [("fnet", "of one length"), ("convbert", "of one length"), ("bert", "padded")]
)
def test_a_short_line_beside_a_long_one_has_its_own_states(built, tmp_path, name, expected):
    folder, theirs = built(name)
    ours = top_layer(HuggingFaceFolder(folder), tmp_path)
    np.testing.assert_allclose(ours, line_by_line(theirs.base_model, folder), atol=1e-5)
    model = open_model(HuggingFaceFolder(folder), "en")
    assert safe_batching(model, list(map(model.reader.read, TEXT))) == expected


def test_each_kind_of_batch():
    lengths = [3, 5, 0, 3, 5, 5]
    assert list(batches(lengths, 10)) == [[1, 4], [5, 0], [3]]
    assert list(batches(lengths, 10, "of one length")) == [[1, 4], [5], [0, 3]]
    assert list(batches(lengths, 10, "alone")) == [[1], [4], [5], [0], [3]]


def test_states_that_depend_on_the_other_lines_or_on_chance(built):
    model = open_model(HuggingFaceFolder(built("bert")[0]), "en")
    readings, norm = list(map(model.reader.read, TEXT)), model._model.embeddings.LayerNorm
    hook = norm.register_forward_hook(lambda _, __, out: out + out.mean(0))
    assert safe_batching(model, readings) == "alone"
    hook.remove()
    norm.register_forward_hook(lambda _, __, out: out + torch.rand_like(out))
    with pytest.raises(InputError, match="other states each time"):
        safe_batching(model, readings)


def test_a_decoder_that_attends_to_padding_gets_its_sources_alone(built):
    model = open_model(HuggingFaceFolder(built("bart")[0]), "en-de")
    assert guard.batching_for(model, LINES) == "padded"
    unmasked = {"encoder_attention_mask": None}
    model._model.get_decoder().register_forward_pre_hook(lambda _, a, named: (a, named | unmasked), with_kwargs=True)
    assert guard.batching_for(model, LINES) == "alone"


@pytest.mark.parametrize("direction, codes, number", [("en", {}, 1), ("de", {}, 0), ("xx", {"xx": "en"}, 1)])
def test_xlm_gets_its_language_embedding(built, tmp_path, direction, codes, number):
    folder, theirs = built("xlm", n_langs=2, use_lang_emb=True, lang2id={"de": 0, "en": 1}, pad_index=1)
    expected = line_by_line(theirs.base_model, folder, lambda ids: {"langs": torch.full_like(ids, number)})
    assert abs(expected - line_by_line(theirs.base_model, folder)).max() > 0.01
    ours = top_layer(HuggingFaceFolder(folder, language_codes=codes), tmp_path, direction)
    np.testing.assert_allclose(ours, expected, atol=1e-5)
    with pytest.raises(InputError, match=r"no language 'fr': set language_codes.fr \(de, en"):
        open_model(HuggingFaceFolder(folder), "fr")


def test_xmod_gets_the_adapter_of_the_texts_language(built, tmp_path):
    folder, theirs = built("xmod")
    theirs.base_model.set_default_language("de_DE")
    ours = top_layer(HuggingFaceFolder(folder), tmp_path, "de")
    np.testing.assert_allclose(ours, line_by_line(theirs.base_model, folder), atol=1e-5)
    assert abs(ours - top_layer(HuggingFaceFolder(folder), tmp_path, "en")).max() > 0.01


def test_language_codes_that_would_not_be_used_are_an_error(built):
    with pytest.raises(InputError, match="`language_codes` would not be used"):
        open_model(HuggingFaceFolder(built("bert")[0], language_codes={"en": "en_XX"}), "en")
    system = {"huggingface": {"model": "a/b", "language_codes": {"eng": "eng_Latn"}}}
    with pytest.raises(InputError, match="language_codes names eng, and would not be used for en"):
        load([{"name": "x", "directions": "en", "corpus": {"heldout": "semcor"}, "systems": {"m": system}}])


def test_xlnet_gets_its_segments(built, tmp_path):
    folder, theirs = built("xlnet")
    tokenizer = hf.AutoTokenizer.from_pretrained(folder, model_input_names=["input_ids", "token_type_ids"])
    template = tokenizers.processors.TemplateProcessing("$A:0 </s>:2", special_tokens=[("</s>", 2)])
    tokenizer.backend_tokenizer.post_processor = template
    tokenizer.save_pretrained(folder)
    expected = [theirs.base_model(**tokenizer(line, return_tensors="pt")).last_hidden_state[0, :-1] for line in LINES]
    assert abs(np.concatenate(expected) - line_by_line(theirs.base_model, folder)).max() > 1e-3
    np.testing.assert_allclose(top_layer(HuggingFaceFolder(folder), tmp_path), np.concatenate(expected), atol=1e-5)


def adapted(model, folder, kind=peft.LoraConfig, **options):
    """Saves an adapter with random weights, and returns the model with it."""
    torch.manual_seed(1)
    model = peft.get_peft_model(model, kind(**options))
    for parameter in (parameter for parameter in model.parameters() if parameter.requires_grad):
        parameter.add_(0.3 * torch.randn_like(parameter))
    model.save_pretrained(folder)
    return model.eval().get_base_model()


@pytest.mark.parametrize(
    "name, with_head, options",
    [
        ("bert", False, {"target_modules": ["query", "word_embeddings"]}),
        ("bert", True, {"target_modules": ["query"], "modules_to_save": ["LayerNorm"]}),
        ("llama", True, {"target_modules": ["q_proj", "lm_head"], "task_type": "CAUSAL_LM", "use_dora": True}),
        ("gpt2", True, {"kind": peft.IA3Config, "task_type": "CAUSAL_LM"}),
        ("t5", True, {"target_modules": ["q", "v"], "task_type": "SEQ_2_SEQ_LM"}),
        ("bart", False, {"target_modules": ["q_proj"]}),
    ],
)
def test_an_adapter_gives_the_states_that_peft_gives(built, tmp_path, name, with_head, options):
    folder, model = built(name)
    base = top_layer(HuggingFaceFolder(folder), tmp_path)
    theirs = adapted(model if with_head else model.base_model, tmp_path / "adapter", **options)
    expected = line_by_line(theirs.get_encoder() if theirs.config.is_encoder_decoder else theirs.base_model, folder)
    assert abs(expected - base).max() > 0.01
    source = HuggingFaceFolder(folder, adapter=tmp_path / "adapter")
    np.testing.assert_allclose(top_layer(source, tmp_path), expected, atol=1e-4)
    assert source.checksum() != HuggingFaceFolder(folder).checksum()
    shutil.copytree(tmp_path / "adapter", folder, dirs_exist_ok=True)
    np.testing.assert_allclose(top_layer(HuggingFaceFolder(folder), tmp_path), expected, atol=1e-4)
    if "word_embeddings" in options.get("target_modules", ()):
        bundle, ids = read_bundle(tmp_path / "out/layer-2"), hf.AutoTokenizer.from_pretrained(folder).get_vocab()
        vectors = theirs.get_input_embeddings()(torch.tensor([ids[piece] for piece in bundle.vocab]))
        np.testing.assert_allclose(bundle.embeddings, vectors, atol=1e-6)


@pytest.mark.parametrize("settings", [{"model": "{adapter}"}, {"model": "{base}", "adapter": "{adapter}"}])
def test_a_config_names_an_adapter_alone_or_with_its_base(built, tmp_path, settings):
    folder, model = built("llama")
    adapted(model, tmp_path / "adapter", target_modules=["q_proj"])
    system = {key: value.format(base=folder, adapter=tmp_path / "adapter") for key, value in settings.items()}
    config = {
        "name": "x",
        "directions": "en",
        "corpus": {"heldout": "semcor"},
        "systems": {"m": {"huggingface": system}},
    }
    assert Experiment(load([config])).pretrained("m") == HuggingFaceFolder(folder, adapter=tmp_path / "adapter")


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda weights: weights.pop(max(weights)), "lacks 1 of its adapter's weights, such as .*lora_B"),
        (lambda weights: weights.update({min(weights).replace(".0.", ".7."): torch.ones(8, 32)}), "no place for"),
        (lambda weights: weights.update({"base_model.model.gate.weight": torch.ones(2)}), "such as gate.weight"),
        (lambda weights: weights.update({min(weights): torch.ones(8, 5)}), "does not fit the model"),
    ],
)
def test_an_adapter_that_does_not_fit_is_refused(built, tmp_path, change, message):
    folder, model = built("llama")
    adapted(model, tmp_path / "adapter", target_modules=["q_proj"])
    edit_weights(tmp_path / "adapter/adapter_model.safetensors", change)
    with pytest.raises(InputError, match=message):
        open_model(HuggingFaceFolder(folder, adapter=tmp_path / "adapter"), "en")


def test_prefix_tuning_is_refused_by_name(built, tmp_path):
    folder, model = built("gpt2")
    adapted(model, folder, peft.PrefixTuningConfig, num_virtual_tokens=2, task_type="CAUSAL_LM")
    with pytest.raises(InputError, match="PREFIX_TUNING"):
        open_model(HuggingFaceFolder(folder), "en")


@pytest.mark.parametrize("name", ["adapter_model.safetensors", "fr/pytorch_adapter.bin", "model-2.safetensors"])
def test_a_file_of_weights_that_would_not_be_used_is_refused(built, name):
    folder, _ = built("bert")
    for harmless in ("training_args.bin", "optimizer.pt", "checkpoint-5/model.safetensors", name):
        open_model(HuggingFaceFolder(folder), "en")
        (folder / harmless).parent.mkdir(exist_ok=True)
        (folder / harmless).touch()
    with pytest.raises(InputError, match=f"weights that would not be used: {name}\\."):
        open_model(HuggingFaceFolder(folder), "en")


def test_learned_positions_must_be_there_and_computed_ones_need_not(built):
    def without_positions(weights):
        for name in [name for name in weights if "embed_positions" in name]:
            del weights[name]

    for name in ("pegasus", "bart"):
        folder, _ = built(name)
        edit_weights(folder / "model.safetensors", without_positions)
    open_model(HuggingFaceFolder(folder.with_name("pegasus")), "en")
    with pytest.raises(InputError, match="lacks 2 of its model's weights, such as .*embed_positions"):
        open_model(HuggingFaceFolder(folder), "en")


def test_weights_that_the_model_has_no_place_for_are_refused(built):
    folder, _ = built("bert")
    edit_json(folder / "config.json", num_hidden_layers=1)
    with pytest.raises(InputError, match="no place for, such as .*encoder.layer.1"):
        open_model(HuggingFaceFolder(folder), "en")
    edit_json(folder / "config.json", num_hidden_layers=2, vocab_size=500)
    with pytest.raises(InputError, match=r"word_embeddings.weight of \[400, 32\], but .* asks for \[500, 32\]"):
        open_model(HuggingFaceFolder(folder), "en")


def test_a_model_that_needs_its_own_code_is_refused(built):
    folder, _ = built("bert")
    edit_json(folder / "config.json", architectures=["RotaryBertModel"], auto_map={"AutoModel": "own.RotaryBertModel"})
    with pytest.raises(InputError, match="needs its own code, RotaryBertModel"):
        open_model(HuggingFaceFolder(folder), "en")


NLLB = {"language_codes": {"en": "eng_Latn", "de": "deu_Latn"}}


def test_nllb_gets_moses_punctuation(tmp_path):
    model = open_model(HuggingFaceFolder(families.tiny("nllb", tmp_path / "nllb"), **NLLB), "en-de")
    assert model.source_ids("The «dog» sees… don’t") == model.source_ids('The "dog" sees... don\'t')
    assert model.target_ids("Der „Hund“") == model.target_ids('Der "Hund"')
    reading = model.reader.read(sentence("The “dog” sees"))
    assert (
        "".join(token.piece for token in reading.tokens if token.word_index == 2) == "dog" and reading.spells_the_text
    )


@pytest.mark.parametrize("family, settings", [("nllb", NLLB), ("mbart50", {})])
def test_a_tokenizer_that_loses_its_language_tags_is_refused(tmp_path, monkeypatch, family, settings):
    folder = families.tiny(family, tmp_path / "model")
    kind = type(hf.AutoTokenizer.from_pretrained(folder))
    monkeypatch.setattr(
        kind,
        "set_src_lang_special_tokens",
        lambda tokenizer, _: setattr(tokenizer.backend_tokenizer, "post_processor", tokenizers.processors.ByteLevel()),
    )
    with pytest.raises(InputError, match="does not put the tags"):
        open_model(HuggingFaceFolder(folder, **settings), "en-de")


def test_a_t5_with_tags_is_told_its_target_language(built):
    folder, _ = built("t5")
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(["<2de>", "<2fr>"])
    tokenizer.save_pretrained(folder)
    model = open_model(HuggingFaceFolder(folder), "en-fr")
    assert model.source_ids("the dog")[0] == tokenizer.convert_tokens_to_ids("<2fr>")
    assert pieces_of(model, "the dog") == ["Ġthe", "Ġdog"]


def test_a_download_gets_the_tokenizer_that_transformers_chooses_by_its_name(built):
    folder, _ = built("bert")
    edit_json(folder / "tokenizer_config.json", tokenizer_class="GPT2Tokenizer")
    system = {"huggingface": "deepseek-ai/deepseek-coder-1.3b-base"}
    config = load([{"name": "x", "directions": "en", "corpus": {"heldout": "semcor"}, "systems": {"m": system}}])
    name = Experiment(config).pretrained("m").name
    kinds = [type(open_model(HuggingFaceFolder(folder, name=each), "en")._tokenizer) for each in (None, name)]
    assert kinds == [hf.GPT2Tokenizer, hf.TokenizersBackend]
