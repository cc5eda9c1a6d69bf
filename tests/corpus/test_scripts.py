"""Tokenising and lower-casing beyond English and German."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacremoses import MosesTokenizer

from nmt_neighbors.corpus import moses, subwords
from nmt_neighbors.files.text import clean
from nmt_neighbors.languages import lower
from nmt_neighbors.lexicon import lmf
from nmt_neighbors.lexicon.relations import relations
from nmt_neighbors.models import bleu

JOINERS = "\u200c\u200d"
LETTERS = st.characters(categories=["L"])
MARKS = st.characters(categories=["M"]) | st.sampled_from(JOINERS)
OTHERS = st.characters(categories=["N", "P", "S"]) | st.sampled_from("  .,'-")
LANGUAGES = st.sampled_from(["fa", "th", "yo", "km", "hi", "ta", "fr", "zh", "ja", "ko", "eng", "deu", "vai"])


@pytest.mark.parametrize(
    "language, word",
    [("fa", "می\u200cروم"), ("th", "น้ำ"), ("yo", "ọ̀rẹ́"), ("km", "ខ្មែរ"), ("yo", "ọ̀rẹ́-ọ̀rẹ́"), ("ff", "𞤀𞤣𞤤𞤢𞤥")],
)
def test_marks_and_joiners_stay_in_their_word(language, word):
    assert moses.tokenize(clean(f"({word}), {word}"), language) == ["(", word, ")", ",", word]


@pytest.mark.parametrize(
    "long, short, line",
    [("eng", "en", "It's"), ("deu", "de", "am 3. Mai"), ("ger", "de", "am 3. Mai"), ("kor", "ko", "나는")]
    + [("zho", "zh", "我是学生。"), ("cmn", "zh", "我是学生。"), ("fra", "fr", "l'eau")],
)
def test_a_three_letter_code_gets_its_languages_rules(long, short, line):
    expected = MosesTokenizer(short).tokenize(line, escape=False)
    assert moses.tokenize(line, long) == expected != MosesTokenizer("xx").tokenize(line, escape=False)


def assert_nothing_is_lost_or_parted(line, language):
    words = moses.tokenize(line, language)
    assert "".join(words) == line.replace(" ", "")
    starts_with_a_mark = [word for word in words if word[0] in JOINERS or unicodedata.category(word[0])[0] == "M"]
    without_a_base = [
        chunk for chunk in line.split() if chunk[0] in JOINERS or unicodedata.category(chunk[0])[0] == "M"
    ]
    assert len(starts_with_a_mark) == len(without_a_base)


@settings(max_examples=400)
@given(st.text(LETTERS | MARKS | OTHERS, max_size=30), LANGUAGES)
def test_tokenising_loses_no_letter_and_parts_no_mark_from_its_base(text, language):
    assert_nothing_is_lost_or_parted(clean(text), language)


@given(
    st.lists(st.sampled_from([*"aZäÖüßéïç .,'-„“!", "a\u0308", "U\u0308", "e\u0301"])), st.sampled_from(["en", "de"])
)
def test_english_and_german_keep_their_own_letters_and_exactly_moses_words(parts, language):
    line = clean("".join(parts) + " می\u200cروم")
    assert moses.tokenize(line, language) == MosesTokenizer(language).tokenize(line, escape=False)
    assert_nothing_is_lost_or_parted(clean("".join(parts)), language)


@pytest.mark.parametrize(
    "language, line",
    [("fr", "L'été, M. Dupont a payé 3,50 €..."), ("hi", "डॉ. शर्मा ने क़िताब पढ़ी।"), ("ru", "Он сказал: «да».")],
)
def test_text_that_was_tokenised_rightly_stays_as_it_was(language, line):
    assert moses.tokenize(clean(line), language) == MosesTokenizer(language).tokenize(clean(line), escape=False)


def test_a_corpus_that_others_tokenised_is_restored():
    words = ["Europe", "'", "s", "friends", "did", "n't", "see", "the", "'", "bug", "'", ",", "did", "they", "?"]
    assert moses.restore(words, "en") == "Europe's friends didn't see the 'bug', did they?"


def test_turkish_has_its_own_lower_case(tmp_path):
    assert [lower("Işık İyi", code) for code in ("tr", "tur", "az")] == ["ışık iyi"] * 3 and lower("It", "en") == "it"
    (tmp_path / "train.tr").write_text("Işık Işık\n")
    subwords.learn([tmp_path / "train.tr"], 10, True, tmp_path / "codes")
    assert subwords.Segmenter(tmp_path / "codes").split("ışık") == ["ışık"]
    assert bleu.score(["ışık iyi bir şey"], ["Işık İyi bir şey"], "tr", lowercase=True)["bleu"] == pytest.approx(100)
    entries = "".join(
        f'<LexicalEntry><Lemma writtenForm="{word}"/><Sense id="{word}" synset="{word}"/></LexicalEntry>'
        for word in ("ışık", "iyi")
    )
    (tmp_path / "tr.xml").write_text(f'<LexicalResource><Lexicon language="tr">{entries}</Lexicon></LexicalResource>')
    assert set(relations(lmf.read(tmp_path / "tr.xml", "tr"), ["Işık", "İyi"], "tr")["key"]) == {"ışık", "iyi"}
