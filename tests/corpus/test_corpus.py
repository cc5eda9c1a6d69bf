import bz2
import csv
import gzip
import io
import lzma
import unicodedata

import pandas as pd
import pytest
import small_data
import toy
from hypothesis import given
from hypothesis import strategies as st

from nmt_neighbors import InputError
from nmt_neighbors.corpus import subwords
from nmt_neighbors.corpus.filters import Rules
from nmt_neighbors.corpus.prepare import prepare_set, split_train
from nmt_neighbors.corpus.sources import Source
from nmt_neighbors.corpus.tokenize import read_pairs
from nmt_neighbors.files.text import MAX_LINE_CHARACTERS

LANGUAGES = ["en", "de"]
EN, DE = 'It\'s 10 km, he said.\n"NA" is null\n007\n', 'Es sind 10 km, sagte er.\nGrüße; "alle"\n=1+1\n'
CLEAN = [
    ("It 's 10 km , he said .", "Es sind 10 km , sagte er ."),
    ('" NA " is null', 'Grüße ; " alle "'),
    ("007", "= 1 + 1"),
]


def files(folder, en, de, **options):
    for language, content in zip(LANGUAGES, (en, de), strict=True):
        (folder / f"a b.{language}").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Source({language: folder / f"a b.{language}" for language in LANGUAGES}, **options)


def read(source, threads=1):
    return [pair.tokenized for pair in read_pairs(source, LANGUAGES, threads)]


SAVED = {
    "clean": str.encode,
    **{f"inside {mark!r}": lambda text, mark=mark: text.replace("10 ", f"10{mark}") for mark in "\r\x85\u2028\f\xa0\t"},
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "no final newline": str.rstrip,
    "blank lines at the end": lambda text: text + "\n \n",
    "soft hyphen": lambda text: text.replace("sagte", "sag\xadte"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "escaped": lambda text: text.replace('"', "&quot;"),
    **{module.__name__: lambda text, module=module: module.compress(text.encode()) for module in (gzip, bz2, lzma)},
    "SGML": lambda text: (
        '<refset setid="R&D">\n<doc>\n'
        + "".join(f'<seg id="{n}">{line}</seg>\n' for n, line in enumerate(text.splitlines()))
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_it_is_really_saved(tmp_path, form):
    assert read(files(tmp_path, EN, SAVED[form](DE))) == CLEAN


@pytest.mark.parametrize(
    "german, message",
    [
        (DE + "mehr\n", "a b.en has 3 lines but .*a b.de has 4 lines"),
        (DE.encode("latin-1"), "a b.de, line 2: not valid utf-8.*encoding"),
        (gzip.compress(DE.encode(), mtime=0)[:-9], "cut short"),
        ("x" * (MAX_LINE_CHARACTERS + 1), "line 1: over 100,000 characters"),
        ('<srcset>\n<seg id="1">a\n<seg id="2">b</seg>', "2 <seg> tags open and 1 close"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_faulty_file_is_named_and_nothing_is_written(tmp_path, german, message):
    with pytest.raises(InputError, match=message):
        prepare_set("heldout", [files(tmp_path, EN, german)], LANGUAGES, Rules(9), tmp_path / "out")
    assert not list(tmp_path.glob("out/**/*.*"))


def test_an_encoding_cures_other_bytes(tmp_path):
    assert read(files(tmp_path, EN, DE.encode("latin-1"), encoding="latin-1")) == CLEAN


def test_text_is_never_escaped(tmp_path):
    assert read(files(tmp_path, "It's [1] R&D", "a"))[0][0] == "It 's [ 1 ] R & D"
    assert read(files(tmp_path, "It &apos;s &#91; 1 &#93; R&amp;D", "a", tokenized=True))[0][0] == "It 's [ 1 ] R&D"


def table(folder, text, **options):
    (folder / "table").write_text(text, encoding="utf-8-sig", newline="")
    return Source(table=folder / "table", columns={"en": "English", "de": "German"}, **options)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("above", ["", "My corpus\n\n", "sep=;\n"])
def test_a_spreadsheet(tmp_path, delimiter, quoting, above):
    rows = [
        ["id", " german", "ENGLISH "],
        *zip("123", DE.replace("sind ", "sind\n").rsplit("\n", 3), EN.splitlines(), strict=False),
        [""] * 3,
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert read(table(tmp_path, above + text.getvalue())) == CLEAN


def test_quotation_marks_in_a_plain_tsv_are_text(tmp_path):
    text = 'English\tGerman\n"Hello\t"Hallo\n"Yes"\t"Ja"\n'
    assert read(table(tmp_path, text)) == [('" Hello', '" Hallo'), ('" Yes "', '" Ja "')]


def test_quoting_that_shows_only_late_in_a_tsv(tmp_path):
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows([["English", "German"], *[["a", "b"]] * 2000, ['Say "hi".', "c"]])
    assert read(table(tmp_path, text.getvalue()))[-1] == ('Say " hi " .', "c")


@pytest.mark.parametrize("space", "\t\n")
def test_a_tsv_that_is_quoted_only_for_a_tab_or_a_line_end(tmp_path, space):
    assert read(table(tmp_path, f'English\tGerman\n"a{space}b"\tc\n')) == [("a b", "c")]


def test_stray_quotation_marks_never_join_the_rows_of_a_tsv(tmp_path):
    rows = '"Go.\tGeh.\nNow."\tJetzt.\n'
    assert len(read(table(tmp_path, f'English\tGerman\n""\tleer\n{rows}'))) == 3
    with pytest.raises(InputError, match="line 4.*`quoted`"):
        read(table(tmp_path, f'English\tGerman\n"a ""b"""\tc\n{rows}'))


@pytest.mark.parametrize(
    "text, message",
    [
        ("English,German\na,b\nyes, please,ja\n", "line 3: 3 fields"),
        ("en,de\na,b\n", "no header with the columns english, german"),
        ('English,German\n"open,b\nc,d\n', "unexpected end of data"),
    ],
)
def test_a_faulty_table(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(table(tmp_path, text))


def test_pairs_are_dropped_and_counted_but_tests_keep_their_lines(tmp_path):
    source = files(tmp_path, f"a\n\n{'w ' * 600}\nb\nb\nc c c c\nd\n", "x\ny\nz\nq\nq\nr\nX\n")
    (tmp_path / "other.de").write_text("x\n")
    split_train([source], LANGUAGES, {}, [tmp_path / "other.de"], Rules(250, 3, None, True), tmp_path)
    counts = pd.read_csv(tmp_path / "counts/train.tsv", sep="\t").set_index("step")["pairs"].to_dict()
    assert counts == dict(
        read=7, empty=1, too_long=1, length_ratio=1, duplicate=1, in_another_set=2, over_max_pairs=0, kept=1
    )
    assert (tmp_path / "train.en").read_text() == "b\n"
    prepare_set("test.t", [source], LANGUAGES, Rules(250), tmp_path)
    assert (tmp_path / "plain/test.t.de").read_text() == "x\ny\nz\nq\nq\nr\nX\n"


def test_sets_share_no_sentence_whatever_the_threads(tmp_path):
    english, german = map(list, zip(*toy.pairs(1500), strict=True))
    source = files(
        tmp_path, "\n".join(english + [line.lower() for line in english] * 2), "\n".join(german + german[::-1] * 2)
    )
    sizes = {"heldout": 100, "valid": 50, "test.t": 30}
    for threads in (1, 2):
        split_train([source], LANGUAGES, sizes, [], Rules(50), tmp_path / str(threads), threads)
    for language in LANGUAGES:
        sets = {
            name: (tmp_path / f"2/{name}.{language}").read_text().lower().splitlines() for name in ["train", *sizes]
        }
        assert {name: len(sets[name]) for name in sizes} == sizes
        assert sum(len(set(lines)) for lines in sets.values()) == len(set().union(*sets.values()))
        assert (tmp_path / f"1/train.{language}").read_text() == (tmp_path / f"2/train.{language}").read_text()
    with pytest.raises(InputError, match="too few to draw 5000 for heldout"):
        split_train([source], LANGUAGES, {"heldout": 5000}, [], Rules(50), tmp_path)


@given(st.lists(st.sampled_from(["@@", "a@@", "@@@", "@", "</s>", "<pad>", "<unk>", "garden", "Hund@@x"]), min_size=1))
def test_literal_markers_survive_bpe(prepared, words):
    for segmenter in (subwords.Segmenter(prepared / "codes"), subwords.Segmenter(None)):
        pieces = [piece for word in words for piece in segmenter.split(word)]
        assert subwords.join(pieces) == words
        assert not {"</s>", "<pad>", "<unk>"} & set(pieces)


def test_whole_corpora(reference_data):
    real = {"ntrex/ntrex": (1997, 0), "opennmt-sample/opennmt10k": (10000, 1), "newstest/newstest2009": (2525, 0)}
    for stem, (lines, empty) in (real if reference_data.name == "data" else {"small": (8, 1)}).items():
        paths = {language: reference_data / f"{stem}.{language}.gz" for language in LANGUAGES}
        pairs = read(Source(paths, tokenized="opennmt" in stem))
        assert (len(pairs), sum(not all(pair) for pair in pairs)) == (lines, empty)
        assert not any(mark in side for pair in pairs for side in pair for mark in ("\r", "\x85", "&apos;"))


def test_a_whole_sgml_file(reference_data):
    (path,) = reference_data.glob("newstest/*-src.en.sgm.gz")
    lines = [pair.plain[0] for pair in read_pairs(Source({"en": path}), ["en"])]
    real = (2818, "India and Japan prime ministers meet in Tokyo")
    assert (len(lines), lines[0]) == (real if reference_data.name == "data" else (6, small_data.PAIRS[0][0]))
