"""What is particular to one family, or to translating. tests/models/test_every_family.py has what all must do."""

import gzip
import re

import families
import numpy as np
import pytest
import sacrebleu
import torch
import toy
import transformers as hf
from families import PREFIX, pieces_of, sentence
from project import Project

from nmt_neighbors import InputError
from nmt_neighbors.bundle.dump import dump
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.contrastive import scoring
from nmt_neighbors.models import bleu, guard
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.sources import HuggingFaceFolder


@pytest.fixture(scope="module")
def t5(fetched):
    return fetched("huggingface", "google-t5/t5-small", None)


@pytest.fixture(scope="module")
def translator(t5):
    return open_model(HuggingFaceFolder(t5, PREFIX), "en-de")


def test_t5_gets_the_pieces_of_the_plain_text(translator):
    assert pieces_of(translator, "Yes, it works.") == ["▁Yes", ",", "▁it", "▁works", "."]
    reading = translator.reader.read(sentence("It is a dog"))
    assert [token.piece for token in reading.tokens] == ["▁It", "▁is", "a", "▁dog"]
    assert "▁" in translator._tokenizer.convert_ids_to_tokens(reading.ids)
    assert translator.translate(["The house is wonderful.", "dog " * 600], 2) == ["Das Haus ist wunderbar.", None]


def test_a_literal_end_symbol_does_not_end_the_sentence(translator):
    assert translator.source_ids("It says </s> here").count(translator._tokenizer.eos_token_id) == 1


def test_a_word_within_another_words_piece_stays_in_its_sentence(translator, tmp_path):
    dump(translator, [sentence("It works (so far)."), sentence("It works")], ["top"], {}, tmp_path)
    bundle = read_bundle(tmp_path / "layer-6")
    assert bundle.tokens.query("sentence == 0").iloc[-1].tolist() == [0, ").", 5, ")"]
    assert bundle.sentences()[0][-2:] == [")", "."]
    assert (bundle.meta["format_version"], bundle.meta["counts"]["words_without_piece"]) == (2, 1)


def test_unknown_pieces_get_a_warning_or_stop_the_run(translator, tmp_path):
    def notes(*lines, allowed=False):
        dump(translator, list(map(sentence, lines)), ["top"], {}, tmp_path / "out", allow_bad_input=allowed)
        return read_bundle(tmp_path / "out/layer-6").meta["notes"]

    assert not notes("The dog runs to the house." * 9, "It is 犬.")
    (note,) = notes("The dog runs.", "It is 犬.")
    assert note.startswith(f"{guard.WARNING}12% of the pieces") and "'犬'" in note
    with pytest.raises(InputError, match="75% of the pieces .* unknown .* likely cause .*allow_bad_input"):
        notes("שלום עולם גדול.")
    assert "75%" in notes("שלום עולם גדול.", allowed=True)[0]
    with pytest.raises(InputError, match="of the pieces of test.en are unknown"):
        (tmp_path / "test.en").write_text("שלום עולם גדול.\n")
        bleu.translate_and_score(translator, tmp_path / "test.en", tmp_path / "test.en", "de", 1, tmp_path / "de")


def test_a_tokenizer_that_drops_letters_stops_the_run(tmp_path):
    model = open_model(HuggingFaceFolder(families.with_only_letters("Thedog", tmp_path / "model")), "en")
    dump(model, [sentence("The dog")], ["top"], {}, tmp_path / "out")
    with pytest.raises(InputError, match="do not spell the text: 'The dog runs' became 'T h e d o g'"):
        dump(model, [sentence("The dog runs")], ["top"], {}, tmp_path / "out")


def test_marian_with_two_vocabularies_reads_the_source_with_its_own(tmp_path):
    folder = families.tiny("marian-separate", tmp_path / "model")
    dump(open_model(HuggingFaceFolder(folder), "en-de"), [sentence("The dog sees")], [0], {}, tmp_path / "out")
    bundle, vocabulary = read_bundle(tmp_path / "out/layer-0"), hf.AutoTokenizer.from_pretrained(folder).get_src_vocab()
    assert (
        "".join(bundle.tokens["token"]).replace("▁", "") == "Thedogsees" and not bundle.meta["counts"]["unknown_pieces"]
    )
    weights = hf.AutoModel.from_pretrained(folder).encoder.embed_tokens.weight.detach()
    np.testing.assert_array_equal(bundle.embeddings, weights[[vocabulary[piece] for piece in bundle.vocab]])


def test_marian_is_told_its_target_language(tmp_path):
    folder = families.tiny("marian-tags", tmp_path / "model")
    tag = hf.AutoTokenizer.from_pretrained(folder).get_vocab()[">>deu<<"]
    for direction, settings in [
        ("en-de", {}),
        ("en-deu", {}),
        ("en-xx", {"language_codes": {"xx": "deu"}}),
        ("en", {"prefix": ">>deu<<"}),
    ]:
        reading = open_model(HuggingFaceFolder(folder, **settings), direction).reader.read(sentence("The dog"))
        assert reading.ids[0] == tag and reading.ids.count(tag) == 1 and reading.tokens[0].place > 0
    for direction in ("en-fr", "en"):
        with pytest.raises(InputError, match="one of >>deu<<, >>nld<<"):
            open_model(HuggingFaceFolder(folder), direction)


def test_a_language_that_the_model_lacks_is_named(tmp_path):
    with pytest.raises(InputError, match="language_codes.de"):
        open_model(HuggingFaceFolder(families.tiny("nllb", tmp_path / "nllb")), "de-en")
    with pytest.raises(InputError, match="translates en-de, not de-en"):
        open_model(HuggingFaceFolder(families.tiny("fsmt", tmp_path / "fsmt")), "de-en")


def test_robertas_positions_start_at_two(fetched, tmp_path):
    tokenizer = hf.AutoTokenizer.from_pretrained(fetched("huggingface", "FacebookAI/roberta-base", None))
    tokenizer.model_max_length = int(1e30)
    tokenizer.save_pretrained(tmp_path / "model")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = hf.RobertaConfig(vocab_size=len(tokenizer), max_position_embeddings=20, **sizes)
    hf.RobertaModel(config).save_pretrained(tmp_path / "model")
    text = [sentence(" ".join(["the"] * count)) for count in (16, 17, 18)]
    dump(open_model(HuggingFaceFolder(tmp_path / "model"), "en"), text, ["top"], {}, tmp_path / "out")
    bundle = read_bundle(tmp_path / "out/layer-1")
    assert (len(bundle.tokens), bundle.meta["counts"]["too_long"]) == (16, 2)


def test_a_language_model_runs_in_bfloat16(fetched, tmp_path):
    folder, line = fetched("huggingface", "HuggingFaceTB/SmolLM2-135M-Instruct", None), "The bank of the river."
    dump(open_model(HuggingFaceFolder(folder, dtype="bfloat16"), "en"), [sentence(line)], ["top"], {}, tmp_path)
    bundle = read_bundle(tmp_path / "layer-30")
    with torch.no_grad():
        inputs = hf.AutoTokenizer.from_pretrained(folder)(line, return_tensors="pt")
        theirs = hf.AutoModel.from_pretrained(folder, dtype=torch.bfloat16)(**inputs).last_hidden_state[0]
    np.testing.assert_array_equal(bundle.states, theirs.float())
    assert ["decoder-only" in note or "bfloat16" in note for note in bundle.meta["notes"]] == [True, True]


def test_an_untrained_control_is_seeded_and_knows_nothing(t5):
    entry = {"source": "The house is small.", "reference": "Das Haus ist klein.", "errors": []}
    found = [
        scoring.score(open_model(HuggingFaceFolder(t5, PREFIX, untrained=untrained), "en-de"), [entry], True)[0]
        for untrained in (False, True, True)
    ]
    assert found[0] < 1 and found[1] == found[2] > 8


@pytest.mark.slow
def test_t5_bleu_equals_transformers_and_sacrebleu(t5, reference_data, tmp_path):
    text = {}
    for language in ("en", "de"):
        text[language] = (
            gzip.decompress((reference_data / f"newstest/newstest2014.{language}.gz").read_bytes())
            .decode()
            .strip()
            .split("\n")[:500]
        )
        (tmp_path / f"test.{language}").write_text("\n".join(text[language]) + "\n")
    model = open_model(HuggingFaceFolder(t5, PREFIX), "en-de")
    ours = bleu.translate_and_score(model, tmp_path / "test.en", tmp_path / "test.de", "de", 1, tmp_path / "out")
    tokenizer, theirs, found = hf.AutoTokenizer.from_pretrained(t5), hf.AutoModelForSeq2SeqLM.from_pretrained(t5), []
    for start in range(0, len(text["en"]), 25):
        inputs = tokenizer(
            [PREFIX + line for line in text["en"][start : start + 25]], padding=True, return_tensors="pt"
        )
        found += tokenizer.batch_decode(theirs.generate(**inputs, max_length=300), skip_special_tokens=True)
    direct = sacrebleu.corpus_bleu(found, [text["de"]]).score
    print(f"BLEU {ours['bleu']:.4f}, directly {direct:.4f}")
    assert ours["bleu"] == pytest.approx(direct, abs=0.01)


@pytest.mark.slow
def test_analysis_alone_trains_nothing(tmp_path, trained):
    files = {
        "checkpoint": "model.pt",
        "source_dict": "source.dict",
        "target_dict": "target.dict",
        "bpe_codes": "bpe.codes",
    }
    systems = {
        "t5": {"huggingface": "google-t5/t5-small", "layers": [0, "top"]},
        "blank": {"control": {"of": "mine"}},
        "mine": {"fairseq": {key: str(trained("convs2s") / name) for key, name in files.items()}, "layers": "all"},
    }
    corpus = {"heldout": {"files": {"en": toy.write(tmp_path, "text", 80)["files"]["en"]}}}
    config = {"name": "alone", "directions": ["en"], "corpus": corpus, "systems": systems, "lexicons": {"en": "none"}}
    project = Project(tmp_path, config | {"annotation": {"en": {"parser": "none"}}})
    assert set(project.planned()) - {"download", "search"} == {  # the search waits for the checkpoint `unit`
        "prepare_heldout",
        "encode",
        "measure",
        "metrics",
        "overlap",
        "index",
        "explorer",
        "bleu",
        "report",
    }
    project.run()
    metrics = project.table("metrics.tsv")
    assert metrics.groupby("system")["layer"].agg(set).to_dict() == {"t5": {0, 6}, "blank": {3}, "mine": {0, 1, 2, 3}}
    between = project.table("overlap.tsv").query("system != other_system and view == 'other'")
    assert len(between) == 3 and (between["overlap"] < 0.9).all()  # by word, so T5 is compared too
    assert set(metrics["metric"]) == {"same_token", "same_sentence", "concentration", "embedding"}
    assert metrics["seed"].isna().all()
    page = (project.out / "report.html").read_text()
    assert "there is no wordnet" in page and re.search("commit [0-9a-f]{40}, checksum [0-9a-f]{64}", page)
    assert not {"train", "learn_bpe"} & set(Project(tmp_path, {"extends": "pretrained"}).planned())
