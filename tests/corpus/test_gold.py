"""Held-out text with its own annotations: CoNLL-U and SemCor."""

import gzip
import itertools

import numpy as np
import pandas as pd
import pytest

from nmt_neighbors import InputError
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.corpus import labels, semcor
from nmt_neighbors.corpus.filters import Rules
from nmt_neighbors.corpus.prepare import prepare_set
from nmt_neighbors.corpus.sources import Source
from nmt_neighbors.download import catalog
from nmt_neighbors.models import offsets

# Model-written. A multiword token of each kind, an empty node, a form with a space, and a sentence without `# text`.
CONLLU = """# sent_id = 1
# text = Er wohnt im Haus.
1|Er|er|PRON|PPER|Case=Nom|2|nsubj|_|_
2|wohnt|wohnen|VERB|VVFIN|_|0|root|_|Sense=live
3-4|im|_|_|_|_|_|_|_|_
3|in|in|ADP|APPR|_|5|case|_|_
4|dem|der|DET|ART|Case=Dat|5|det|_|_
5|Haus|Haus|NOUN|NN|Case=Dat|2|obl|_|SpaceAfter=No
6|.|.|PUNCT|$.|_|2|punct|_|_

1-2|gibt's|_|_|_|_|_|_|_|_
1|gibt|geben|VERB|_|_|0|root|_|_
2|'s|es|PRON|_|_|1|expl|_|_
2.1|es|es|PRON|_|_|_|_|_|_
3|10 000|_|NUM|_|_|1|obj|_|SpaceAfter=No
4|?|?|PUNCT|_|_|1|punct|_|_
""".replace("|", "\t")


def source_of(folder, text=CONLLU, name="text.conllu"):
    (folder / name).write_text(text)
    return Source({"de": folder / name})


def prepared(folder, sources, name="heldout", limit=None):
    prepare_set(name, sources, ["de"], Rules(0, max_pairs=limit), folder)
    return [(folder / part / f"{name}.de").read_text().splitlines() for part in (".", "plain")]


@pytest.mark.parametrize("name", ["text.conllu", "text.txt"])
def test_the_held_out_text_has_the_treebanks_words_and_its_plain_text(tmp_path, name):
    words, plain = prepared(tmp_path, [source_of(tmp_path, name=name)])
    assert words == ["Er wohnt im Haus .", "gibt 's 10_000 ?"] and plain == ["Er wohnt im Haus.", "gibt's 10 000?"]


def test_other_sets_are_tokenised_like_any_text(tmp_path):
    assert prepared(tmp_path, [source_of(tmp_path)], "test.a")[0][1] == "gibt ' s 10 000 ?"


def test_labels_come_from_relations_features_and_misc_and_keep_their_lines(tmp_path):
    sources = [source_of(tmp_path, "Ein Satz.\n\nNoch einer.\n", "plain.de"), source_of(tmp_path)]
    table = labels.table(sources, ["de"], "de", ["deprel", "Case", "Sense"], limit=None).set_index("sentence")
    assert prepared(tmp_path, sources)[0][3] == "Er wohnt im Haus ." and list(table.index) == [3, 4]
    assert table.loc[3].to_dict() == {
        "lemma": ["er", "wohnen", "in", "Haus", "."],
        "upos": ["PRON", "VERB", "ADP", "NOUN", "PUNCT"],
        "label_deprel": ["nsubj", "root", "case", "obl", "punct"],
        "label_Case": ["Nom", None, None, "Dat", None],
        "label_Sense": [None, "live", None, None, None],
    }
    assert table["label_deprel"][4] == ["root", "expl", "obj", "punct"] and table["lemma"][4][2] is None
    by_default = labels.table(sources, ["de"], "de", None, limit=4)
    assert list(by_default) == ["sentence", "lemma", "upos", "label_deprel"] and len(by_default) == 1
    assert len(prepared(tmp_path, sources, limit=4)[0]) == 4
    with pytest.raises(InputError, match="has 'case'; did you mean 'Case'"):
        labels.table(sources, ["de"], "de", ["case"], None)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("\tnsubj", "", "line 3: 9 fields"),
        ("wohnt im Haus.", "wohnt im Hof.", "from line 1: the words .* do not spell"),
        ("\n\n1-2", "\n1-2", "not numbered 1, 2, 3"),
        ("5\tHaus", "x\tHaus", "not valid CoNLL-U"),
    ],
)
def test_labels_that_do_not_fit_the_words_are_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        prepared(tmp_path, [source_of(tmp_path, CONLLU.replace(old, new))])


@pytest.mark.parametrize("language", ["en", "de"])
def test_a_whole_treebank_keeps_every_text_and_labels_every_word(reference_data, tmp_path, language):
    path = reference_data / f"ud/{language}_pud.conllu.gz"
    lines = gzip.decompress(path.read_bytes()).decode().split("\n")
    prepare_set("heldout", [Source({language: path})], [language], Rules(0), tmp_path)
    texts = [" ".join(line.removeprefix("# text = ").split()) for line in lines if line.startswith("# text = ")]
    assert (tmp_path / f"plain/heldout.{language}").read_text().splitlines() == texts
    relations = labels.table([Source({language: path})], [language], language, None, None)["label_deprel"]
    words = (tmp_path / f"heldout.{language}").read_text().splitlines()
    assert [len(own) for own in relations] == [len(line.split()) for line in words] and all(map(all, relations))


def test_semcor_has_its_published_size_and_a_sense_for_single_words(fetched):
    sentences = list(semcor.read(fetched("nltk", catalog.NLTK_SEMCOR)))
    assert 37_100 < len(sentences) <= 37_176  # a few of those have no word
    assert "said Friday an investigation of Atlanta's recent" in sentences[0].plain
    senses = {word.text: word.labels.get("sense") for word in sentences[0].words}
    assert (senses["said"], senses["Fulton"], senses["place"]) == ("say%2:32:00::", None, None)
    for sentence in itertools.islice(sentences, 0, None, 7):
        assert sentence.plain.replace(" ", "") == "".join(word.text for word in sentence.words)


def test_a_form_with_a_space_is_one_word_and_is_found_as_it_is_written(tmp_path):
    rows = ["1|Các|các|DET|_|_|2|det|_|_", "2|sinh viên|sinh viên|NOUN|_|_|0|root|_|_", ""]
    source = source_of(tmp_path, "\n".join(rows).replace("|", "\t"))
    assert prepared(tmp_path, [source]) == [["Các sinh_viên"], ["Các sinh viên"]]
    assert labels.table([source], ["de"], "de", None, None)["label_deprel"][0] == ["det", "root"]
    assert offsets.owners(["C", "ác", " sinh", " vi", "ên"], ["Các", "sinh_viên"]) == [0, 0, 1, 1, 1]
    assert Bundle(np.ones((2, 1)), pd.DataFrame({"word": ["Các", "sinh_viên"]})).rows_of("Sinh viên").tolist() == [1]
