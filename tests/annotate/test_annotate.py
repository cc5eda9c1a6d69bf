import gzip
import json
import os
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import Tree

from nmt_neighbors import InputError
from nmt_neighbors.annotate import corenlp, penn, trees
from nmt_neighbors.annotate.parsers import Parser
from nmt_neighbors.annotate.projection import Word, project
from nmt_neighbors.annotate.table import annotate
from nmt_neighbors.annotate.tags import universal
from nmt_neighbors.selftest import tiny_stanza

MARCH = ["Am", "20.", "März", "(", "heute", ")"]


def words_of(tree):
    return [trees.spelling(leaf.word) for leaf in trees.leaves(trees.parse(tree) if isinstance(tree, str) else tree)]


def from_file(tmp_path, content, text):
    (tmp_path / "trees").write_bytes(content if isinstance(content, bytes) else content.encode())
    annotator = Parser("file", tmp_path / "trees").open("de", dict(enumerate(text)))
    return annotate(annotator, dict(enumerate(text)), 250)


def test_a_parser_that_splits_words_and_sentences(tmp_path):
    content = """(ROOT (PP (APPR An) (ART dem) (ADJA 20) ($. .)))
    (ROOT (NUR (NN März) ($( -LRB-) (ADV heute) ($( -RRB-)))
    (())
    (VROOT (S (PPER es) (VVFIN geht's)))"""
    table = from_file(tmp_path, content, [MARCH, ["kaputt"], [], ["es", "geht", "'s"]])
    assert words_of(table["tree"][0]) == MARCH and table["upos"][0] == ["ADP", "ADJ", "NOUN", "PUNCT", "ADV", "PUNCT"]
    assert table["tree"].isna().tolist() == [False, True, True, False]
    assert table["tree"][3] == "(ROOT (S (PPER es) (VVFIN geht) (VVFIN 's)))"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_tree_files_as_they_are_saved(tmp_path, encoding):
    content = "# sent_id = 1\r\n( (S\r\n\t(NP-SB (NN Ma\u0308rz))\r\n  ($( ()))\r\n\r\n".encode(encoding)
    assert from_file(tmp_path, content, [["März", "("]])["tree"][0] == "(ROOT (S (NP (NN März)) ($-LRB- -LRB-)))"


@pytest.mark.parametrize(
    "content, message",
    [
        ("(S (N b))\n", "line 1: the tree's leaves are 'b' but sentence 1 is 'a'"),
        ("(S (N a))\n", "ends before sentence 2"),
        ("(S (N a) (. .))\n(S (N b))", "line 1: the tree's leaves are 'a .'"),
        ("(S (N a))\n(S (N b))\n(S (N c))", "line 3: more trees"),
        ("(S (N a))\n(S (N b)\n", "line 2: .*lacks 1 closing"),
        ("(S (N a))\nParsed 2 sentences", "line 2: unexpected 'Parsed'"),
        ("(S\n" * 100_000, "over 200 deep"),
    ],
    ids=lambda value: value[:20],
)
def test_trees_never_shift(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        from_file(tmp_path, content, [["a"], ["b"]])


@pytest.mark.parametrize("abbreviation", ["U.S.", "etc."])
def test_the_repeated_period_of_an_abbreviation_is_dropped(tmp_path, abbreviation):
    table = from_file(
        tmp_path, f"(S (VB Visit) (NNP {abbreviation}) (. .))\n(S (N a))", [["Visit", abbreviation], ["a"]]
    )
    assert table["tree"].tolist() == [f"(ROOT (S (VB Visit) (NNP {abbreviation})))", "(ROOT (S (N a)))"]


@pytest.mark.parametrize("following", [[], [["a"]]])
def test_a_tree_that_lacks_its_period_is_the_one_that_is_named(tmp_path, following):
    content = "(S (VB Go) (NN home))\n" + "(S (N a))\n" * len(following)
    with pytest.raises(InputError, match=r"line 1: the tree's leaves are 'Go home'.* lacks '\.'"):
        from_file(tmp_path, content, [["Go", "home", "."], *following])


def test_corenlps_german_parser_is_found_under_either_name(tmp_path):
    name = "edu/stanford/nlp/models/srparser/germanSR.beam.ser.gz"
    with zipfile.ZipFile(tmp_path / "german.jar", "w") as jar:
        jar.writestr(name, "")
    assert corenlp.models(tmp_path, "de", None, None)[1] == name


@given(st.data())
def test_projection_keeps_the_words_in_order(data):
    order = data.draw(st.permutations(range(data.draw(st.integers(1, 12)))))
    heads = {word: data.draw(st.sampled_from(order[:index] or [-1])) for index, word in enumerate(order)}
    tags = st.sampled_from([("NN", "NOUN"), ("VB", "VERB"), ("VB", "VERB"), ("WDT", "PRON"), ("IN", "ADP")])
    relations = st.sampled_from(["nsubj", "aux", "mark", "cc", "conj", "punct", "prep", "xcomp", "advmod", "dep"])
    words = [Word(str(word), *data.draw(tags), data.draw(relations), heads[word]) for word in sorted(order)]
    assert words_of(project(words)) == words_of(penn.project(words)) == list(map(str, sorted(order)))


def test_english_is_bracketed_as_in_the_penn_treebank():
    parse = """She PRP PRON nsubj 2 | has VBZ AUX aux 2 | said VBN VERB ROOT -1 | that IN SCONJ mark 7
        | owners NNS NOUN nsubj 7 | of IN ADP prep 4 | dogs NNS NOUN pobj 5 | get VBP VERB ccomp 2
        | up RP ADP prt 7 | early RB ADV advmod 7 | . . PUNCT punct 2"""
    words = [Word(*cells[:4], int(cells[4])) for cells in map(str.split, parse.split("|"))]
    assert trees.write(penn.project(words)) == (
        "(ROOT (S (NP (PRP She)) (VP (VBZ has) (VP (VBN said) (SBAR (IN that) (S (NP (NP (NNS owners)) "
        "(PP (IN of) (NP (NNS dogs)))) (VP (VBP get) (PRT (RP up)) (ADVP (RB early))))))) (. .)))"
    )


def test_spacy(fetched):
    english = Parser("spacy", fetched("spacy", "en")).open("en", {})
    table = annotate(english, {0: ["The", "dogs", "slept", "in", "houses", "."], 4: ["w"] * 9}, max_words=8)
    assert table["lemma"][0] == ["the", "dog", "sleep", "in", "house", "."] and table["tree"].isna()[1]
    assert (
        table["tree"][0] == "(ROOT (S (NP (DT The) (NNS dogs)) (VP (VBD slept) (PP (IN in) (NP (NNS houses)))) (. .)))"
    )
    german = Parser("spacy", fetched("spacy", "de")).open("de", {})
    sentence = [*MARCH, ".", "Es", "geht", "."]
    assert words_of(german.annotate({0: sentence})[0].tree) == sentence


def test_stanza_on_our_words_and_a_failure_stays_with_its_sentence(tmp_path):
    annotator = Parser("stanza", tiny_stanza.build(tmp_path, ["de"])).open("de", {})
    pipeline = annotator.parser._pipeline

    def failing(sentences):
        if ["kaputt"] in sentences:
            raise ValueError
        return pipeline(sentences)

    annotator.parser._pipeline = failing
    sentence = ["Der", "Hund", "sieht", "den", "Baum", "."]
    table = annotate(annotator, dict(enumerate([MARCH, ["kaputt"], sentence, sentence * 2])), 250)
    assert table["tree"].isna().tolist() == [False, True, False, False]
    assert list(map(words_of, table["tree"].dropna())) == [MARCH, sentence, sentence * 2]
    assert table["upos"][2] == ["DET", "NOUN", "VERB", "DET", "NOUN", "PUNCT"]


def test_corenlp_is_called_on_our_words(tmp_path, monkeypatch):
    (tmp_path / "java").write_text(f"""#!{sys.executable}
import json, sys
options = dict(zip(sys.argv, sys.argv[1:]))
assert options["-parse.model"].endswith("germanSR.ser.gz") and options["-cp"] == "core nlp/*"
assert options["-tokenize.whitespace"] == options["-ssplit.eolonly"] == "true"
lines = [line.split() for line in open(options["-file"], encoding="utf-8")]
assert lines[1] == ["An", "dem", "20.", "März", "(", "heute", ")", "NL"]
lines = [[{{"(": "-LRB-", ")": "-RRB-"}}.get(word, word) for word in words] for words in lines]
parses = ["(%s (NN %s))" % ("X" if "kaputt" in words else "ROOT", ") (NN ".join(words)) for words in lines]
json.dump({{"sentences": [{{"parse": parse}} for parse in parses]}}, open(options["-file"] + ".json", "w"))
""")
    (tmp_path / "java").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    found = Parser("corenlp", "core nlp").open("de", {}).annotate({0: ["kaputt", "ist"], 1: [*MARCH, "*NL*"]})
    assert found[0].tree is None and words_of(found[1].tree) == [*MARCH, "*NL*"]


def test_every_parsers_output(reference_data, tmp_path):
    folder = reference_data / "parser-output"
    outputs = [path for path in folder.iterdir() if not path.name.startswith("input")]
    assert len(outputs) == (6 if reference_data.name == "data" else 2)
    for path in outputs:
        text = [line.split() for line in (folder / f"input.{path.name.split('.')[1]}.txt").read_text().split("\n")[:-1]]
        if path.suffix == ".gz":
            found = corenlp.read_output(json.loads(gzip.decompress(path.read_bytes())), text, path.name)
        else:
            found = Parser("file", path).open("en", dict(enumerate(text))).annotate(dict(enumerate(text)))
        assert [words_of(item.tree) for item in found] == [list(map(trees.spelling, words)) for words in text]
        assert all(all(item.upos) for item in found)


def test_gum_agrees_with_nltk(reference_data):
    paths = list((reference_data / "gum").glob("*.ptb"))
    assert len(paths) == (24 if reference_data.name == "data" else 1)
    for path in paths:
        ours = [list(map(tuple, trees.leaves(tree))) for _, tree in trees.read(path)]
        assert ours == [
            [(tag, word) for word, tag in tree.pos()] for tree in Tree.fromstring(f"(ALL {path.read_text()})")
        ]
        assert all(universal(tag) for leaves in ours for tag, _ in leaves)


@pytest.mark.parametrize("wrapper", ["{}", "(ROOT {})", "( {})"])
def test_a_tree_may_have_200_levels_beneath_its_wrapper(wrapper):
    def nested(levels):
        return wrapper.format("(S " * levels + "(NN dog)" + ")" * levels)

    assert trees.write(trees.parse(trees.write(trees.parse(nested(200))))).count("(S ") == 200
    with pytest.raises(InputError, match="mine.ptb, line 1: the tree is over 200 deep"):
        trees.parse(nested(201), "mine.ptb")
