"""The words that are analysed, in scripts without spaces and in foreign scripts."""

import gzip
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacremoses import MosesTokenizer

from nmt_neighbors.corpus import words
from nmt_neighbors.corpus.filters import Rules
from nmt_neighbors.corpus.prepare import prepare_set, split_train
from nmt_neighbors.corpus.sources import Source
from nmt_neighbors.files.text import clean
from nmt_neighbors.models import bleu


@pytest.mark.parametrize(
    "language, expected",
    [
        ("zh", "欧盟 的 援助 承诺"),
        ("zho", "欧盟 的 援助 ， 承诺 。"),
        ("ja", "私 は 学生 です 。"),
        ("th", "ฉัน ชอบ กิน ข้าว"),
        ("lo", "ຂ້ອຍ ມັກ ກິນ"),
        ("km", "ខ្ញុំ ទៅ ផ្សារ"),
        ("my", "ကျောင်း သွား မယ်"),
    ],
)
def test_a_script_without_spaces_is_cut_into_words(language, expected):
    line = expected.replace(" ", "")
    assert words.to_analyse(line, language) == words.to_train_on(line, language) == expected.split()
    assert words.joined(expected.split(), language) == line


@pytest.mark.parametrize("language", ["en", "de", "fr"])
def test_a_foreign_word_is_whole(language):
    expected = ["(", "น้ำ", ")", "हिन्दी", "می\u200cروم", "한국어", "欧盟", "."]
    assert words.to_analyse(clean("(น้ำ) हिन्दी می\u200cروم 한국어 欧盟."), language) == list(map(clean, expected))


@given(
    st.text(st.sampled_from([*"aZäß .,'-„“!5€é欧盟ー，น้ำहि\u200d"]), max_size=30), st.sampled_from(["en", "zh", "th"])
)
def test_no_character_is_lost(text, language):
    assert "".join(words.to_analyse(clean(text), language)) == clean(text).replace(" ", "")


@given(st.text(st.sampled_from([*"aZäÖßé .,'-„“’!5€…"]), max_size=30), st.sampled_from(["en", "de"]))
def test_english_and_german_themselves_have_moses_words(text, language):
    assert words.to_analyse(clean(text), language) == MosesTokenizer(language).tokenize(clean(text), escape=False)


def test_the_held_out_text_has_whole_words_and_the_training_text_stays_as_it_was(tmp_path):
    (tmp_path / "raw").write_text("Water is น้ำ.\nRain is น้ำ.\n")
    source = Source({"en": tmp_path / "raw"})
    prepare_set("heldout", [source], ["en"], Rules(0), tmp_path / "given")
    split_train([source], ["en"], {"heldout": 1}, [], Rules(50), tmp_path / "drawn")
    for folder in ("given", "drawn"):
        assert (tmp_path / folder / "heldout.en").read_text().endswith(" is น้ำ .\n")
        assert (tmp_path / folder / "plain/heldout.en").read_text().endswith(" is น้ำ.\n")
    assert (tmp_path / "drawn/train.en").read_text().split()[2:] == MosesTokenizer("en").tokenize("น้ำ.")


def test_thai_bleu_is_over_characters():
    scores = bleu.score(["ฉันชอบกินข้าวมาก"], ["ฉันชอบกินข้าว"], "th", lowercase=False)
    assert scores["bleu"] > 70 and "tok:char" in scores["signature"]


def spans(tokens):
    return set(itertools.pairwise(itertools.accumulate(map(len, tokens), initial=0)))


def test_chinese_words_agree_with_the_reference(reference_data):
    lines = gzip.decompress((reference_data / "alignment/zh-en.pairs.gz").read_bytes()).decode().splitlines()
    gold = [clean(line.split(" ||| ")[0]).split() for line in lines]
    ours = [words.to_analyse("".join(tokens), "zh") for tokens in gold]
    right = sum(len(spans(one) & spans(other)) for one, other in zip(gold, ours, strict=True))
    print(f1 := 2 * right / sum(map(len, gold + ours)))
    assert f1 >= 0.75
