"""A user's fairseq model gets the preprocessing that its dictionary shows."""

import families
import numpy as np
import pytest
import sentencepiece
import torch
from families import pieces_of, sentence

from nmt_neighbors import InputError
from nmt_neighbors.bundle.dump import dump
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.reading import Sentence
from nmt_neighbors.models.sources import FairseqFiles


@pytest.fixture
def own_model(trained, tmp_path):
    """own_model(pieces) is a trained model with these as the first pieces of both its dictionaries."""

    def with_dictionary(pieces, direction="en-de", **settings):
        state = torch.load(trained("transformer") / "model.pt")
        for name, weights in state["model"].items():
            if name.endswith(("embed_tokens.weight", "output_projection.weight")):
                state["model"][name] = weights[torch.arange(len(pieces) + 4) % len(weights)]
        torch.save(state, tmp_path / "model.pt")
        (tmp_path / "dict").write_text("".join(f"{piece} 1\n" for piece in pieces))
        return open_model(
            FairseqFiles(tmp_path / "model.pt", tmp_path / "dict", tmp_path / "dict", **settings), direction
        )

    return with_dictionary


def owners(model, line):
    return [sentence(line).words[token.word_index] for token in model.reader.read(sentence(line)).tokens]


def test_hyphens_are_split_and_punctuation_normalised(own_model):
    model = own_model(["well", "@-@", "known", "&quot;", "I", "don", "&apos;t", "..."])
    assert pieces_of(model, "“well-known”") == ["&quot;", "well", "@-@", "known", "&quot;"]
    assert owners(model, "“well-known”") == ["“", *["well-known"] * 3, "”"]
    assert pieces_of(model, "I don’t…") == ["I", "don", "&apos;t", "..."]
    assert owners(model, "I don’t…") == ["I", "don", "’", "…"]
    assert model.target_reader.line_of(["&quot;", "well", "@-@", "known", "&quot;"]) == '"well-known"'


def test_marks_and_hyphens_that_the_dictionary_has_stay(own_model):
    assert pieces_of(own_model(["“", "”", "well-known"]), "“well-known”") == ["“", "well-known", "”"]


def test_text_that_came_tokenised_is_not_tokenised_again(own_model):
    reading = own_model(["don", "&apos;t"]).reader.read(Sentence.of_words(["don", "'t"]))
    assert [token.piece for token in reading.tokens] == ["don", "&apos;t"]


def test_a_dictionary_without_capitals_shows_lower_case(own_model):
    assert pieces_of(own_model(["the", "dog"]), "The dog") == ["the", "dog"]
    assert pieces_of(own_model(["the", "dog"], lowercase=False), "The dog") == ["The", "dog"]
    assert pieces_of(own_model(["the", "Dog"]), "The Dog") == ["The", "Dog"]


def test_a_piece_that_the_dictionary_lacks_is_split_further(own_model, tmp_path):
    (tmp_path / "codes").write_text("#version: 0.2\nc a\nca t</w>\n")
    model = own_model(["ca@@", "t"], bpe_codes=tmp_path / "codes")
    assert pieces_of(model, "cat") == ["ca@@", "t"]
    dump(model, [sentence("cat")], [0], {}, tmp_path / "out")
    assert "split further" in read_bundle(tmp_path / "out/layer-0").meta["notes"][0]


def test_sentencepiece_gets_the_plain_sentence(own_model, tmp_path):
    pieces, line = families.sentencepiece_model(tmp_path / "spm.model"), 'The "old" king sees a Zoo.'
    with pytest.raises(InputError, match="sentencepiece_model"):
        own_model(pieces)
    model = own_model(pieces, sentencepiece_model=tmp_path / "spm.model")
    theirs = sentencepiece.SentencePieceProcessor(str(tmp_path / "spm.model")).encode(line, out_type=str)
    ids = model._task.source_dictionary.encode_line(" ".join(theirs), add_if_not_exist=False).long()[None]
    with torch.no_grad():
        states = model._model.encoder(ids, torch.tensor([ids.shape[1]]))["encoder_out"][0][:-1, 0]
    dump(model, [sentence(line)], ["top"], {}, tmp_path / "out")
    bundle = read_bundle(tmp_path / f"out/layer-{model.depth}")
    assert "▁" in theirs and bundle.tokens["token"].tolist() == [piece for piece in theirs if piece != "▁"]
    np.testing.assert_allclose(bundle.states, states[np.array(theirs) != "▁"], atol=1e-5)
    spelled = bundle.tokens.groupby("word_index")["token"].sum().str.replace("▁", "")
    assert spelled.tolist() == sentence(line).words
    assert model.target_reader.line_of(theirs) == line and "▁" not in model.translate([line], 1)[0]


def test_a_model_of_another_language_stops_the_run(own_model, tmp_path):
    with pytest.raises(InputError, match="67% of the pieces .* 'Hund'.* another language"):
        dump(own_model(["The", "dog", "."]), [sentence("Der Hund.")], [0], {}, tmp_path / "out")


def test_a_model_gets_chinese_in_words_or_in_clauses_as_its_dictionary_shows(own_model, tmp_path):
    (tmp_path / "codes").write_text("#version: 0.2\nx y\n")
    line = "欧盟的援助承诺"
    cut = [f"{letter}@@" for letter in "欧援承"] + list("盟的助诺")
    whole = [f"{letter}@@" for letter in line[:-1]] + ["诺"]
    for dictionary, fed in ((cut, "欧@@ 盟 的 援@@ 助 承@@ 诺"), (whole, " ".join(whole))):
        reader = own_model(dictionary, "zh", bpe_codes=tmp_path / "codes", language_codes={"zh": "en"}).reader
        reading = reader.read(reader.sentence_of(line))
        assert " ".join(token.piece for token in reading.tokens) == fed
        assert [token.word_index for token in reading.tokens] == [0, 0, 1, 2, 2, 3, 3]


def test_a_foreign_word_stays_one_word_although_the_model_gets_it_as_moses_split_it(own_model):
    reader = own_model(["The", "น", "้", "ำ"]).reader
    sentence = reader.sentence_of("The น้ำ")
    assert sentence.words == ["The", "น้ำ"]
    tokens = [(token.piece, token.word_index) for token in reader.read(sentence).tokens]
    assert tokens == [("The", 0), ("น", 1), ("้", 1), ("ำ", 1)]
