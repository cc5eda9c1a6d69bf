"""`check` finds what would fail minutes into a run."""

import re

import every_type
import pytest
import toy
import yaml
from every_type import LINES

from nmt_neighbors.cli import main


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name in ("bert", "gpt2", "t5"):
        every_type.build(name, folder / name)
    return folder


@pytest.fixture
def check(models, tmp_path, monkeypatch, capsys):
    """check(...) is the status and the output for a sound config with these changes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NMT_NEIGHBORS_CACHE", str(tmp_path / "cache"))
    (tmp_path / "text").write_text("".join(f"{line}\n" for line in LINES) * 10)
    both = {"files": {"en": "text", "de": "text"}}
    none = {
        "annotation": {"en": {"parser": "none"}, "de": {"parser": "none"}},
        "lexicons": {"en": "none", "de": "none"},
    }
    sound = {"name": "x", "directions": "en-de", "device": "cpu", "corpus": {"heldout": both}} | none

    def run(model="t5", system=None, more=None, **changes):
        systems = {"m": {"huggingface": str(models / model)} | (system or {})} | (more or {})
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(sound | {"systems": systems} | changes))
        status = main(["check"])
        assert not (tmp_path / "cache").exists() and not (tmp_path / "results").exists()
        return status, "".join(capsys.readouterr())

    return run


def test_a_decoder_needs_a_model_that_has_one(check):
    assert check("t5", more={"d": {"decoder": {"of": "m"}}})[0] == 0
    status, said = check("bert", more={"d": {"decoder": {"of": "m"}}})
    assert status == 1 and "systems.d: it is to be a decoder, but" in said


def test_a_language_model_with_a_test_set_is_said_to_need_a_prompt(check):
    both = {"files": {"en": "text", "de": "text"}}
    assert "needs a `prompt` to translate" in check("gpt2", corpus={"heldout": both, "test": {"t": both}})[1]
    assert "prompt" not in check("t5", corpus={"heldout": both, "test": {"t": both}})[1]


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"system": {"layers": [7]}}, "systems.m: layers: the encoder has layers 0 to 2, not 7"),
        ({"neighbors": {"min_count": 500}}, "there are no queries"),
        ({"neighbors": {"min_count": 500}, "states": {"unit": "word"}}, "corpus.heldout: no token occurs from 500"),
    ],
)
def test_the_model_is_tried_on_the_text(check, changes, message):
    status, said = check(**changes)
    assert status == 1 and message in said


def test_sides_that_part_only_at_their_end(check, tmp_path):
    (tmp_path / "long").write_text("a dog\n" * 300)
    (tmp_path / "longer").write_text("a dog\n" * 301)
    status, said = check(corpus={"heldout": {"files": {"en": "long", "de": "longer"}}})
    assert status == 1 and said.count("long has 300 lines") == 1


def test_a_treebank_without_its_words(check, tmp_path):
    (tmp_path / "blank.conllu").write_text("1\t_\t_\tNOUN\t_\t_\t0\troot\t_\t_\n\n" * 30)
    status, said = check(directions="en", corpus={"heldout": {"files": {"en": "blank.conllu"}}})
    assert status == 1 and "corpus.heldout: the text has nothing to analyse" in said


def test_a_wordnet_a_parser_and_trees_of_another_text(check, tmp_path):
    (tmp_path / "trees").write_text("(S (N cat))\n" * 40)
    (tmp_path / "spacy").mkdir()
    (tmp_path / "spacy/meta.json").write_text('{"lang": "de"}')
    french = {"directions": "fr", "corpus": {"heldout": {"files": {"fr": "text"}}}}
    for changes, message in [
        ({"lexicons": {"fr": toy.wordnet(tmp_path / "toy.xml")}}, "lexicons.fr: .*no WN-LMF <Lexicon> for 'fr'"),
        ({"annotation": {"fr": {"parser": "spacy", "path": "spacy"}}}, "spaCy model for 'de', not for 'fr'"),
        ({"annotation": {"fr": {"parser": "file", "path": "trees"}}}, "annotation.fr: trees"),
    ]:
        status, said = check(**french | changes)
        assert status == 1 and re.search(message, said)
