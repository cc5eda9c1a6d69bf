"""The report opens with what was analysed, and a text with nothing to analyse is refused."""

import numpy as np
import pandas as pd
import pytest
import toy

import nmt_neighbors
from nmt_neighbors.cli import main

pytestmark = pytest.mark.usefixtures("no_figures")
TAGS = {"the": "DET", "dog": "NOUN", "quokka": "NOUN", "frolics": "VERB", ",": "PUNCT", ".": "PUNCT"}


def tokens_of(sentences):
    rows = [(line, word, index, word) for line, words in enumerate(sentences) for index, word in enumerate(words)]
    return pd.DataFrame(rows, columns=["sentence", "token", "word_index", "word"])


def test_the_report_describes_the_queries_and_what_the_wordnet_knew(tmp_path):
    tokens = tokens_of([["the", "dog", ",", "quokka", "frolics", "."]] * 12 + [["the", "quokka", "rare", "."]] * 4)
    tokens = tokens.assign(upos=tokens["word"].map(TAGS), lemma=tokens["word"])
    (bundle := tmp_path / "mine").mkdir()
    tokens.to_parquet(bundle / "tokens.parquet")
    np.save(bundle / "states.npy", np.random.default_rng(0).normal(size=(len(tokens), 4)))
    trees = ["(S (D the) (N dog) (P ,) (N quokka) (V frolics) (P .))"] * 12 + ["(())"] * 4
    (bundle / "trees.ptb").write_text("\n".join(trees))
    options = ["--lang", "en", "--lexicon", toy.wordnet(tmp_path / "toy.xml"), "--out", str(tmp_path / "out")]
    assert main(["analyze", str(bundle), *options]) == 0
    (row,) = pd.read_csv(tmp_path / "out/tables/queries.tsv", sep="\t").iloc[:, 2:].values
    assert row.tolist() == pytest.approx([84, 6, 100 * 40 / 84, 100 * 28 / 84, 100 * 12 / 40, 100, 100 * 36 / 40])
    said = "48% are content words, and 33% are punctuation. The wordnet knows 30% of the content words, and lacks for "
    said += "example “quokka”, “frolics”."
    page = (tmp_path / "out/report.html").read_text()
    assert said in page.split('id="layers"')[0]
    assert (tmp_path / "out/tables/findings.txt").read_text().splitlines()[0].endswith(said)


@pytest.mark.parametrize(
    "sentences, share", [([["_"] * 5] * 9, "100%"), ([[f"欧盟{n}", "，", "的", "。"] for n in range(20)], "67%")]
)
def test_queries_that_are_mostly_without_a_letter_are_refused(sentences, share):
    tokens = tokens_of(sentences)
    with pytest.raises(nmt_neighbors.InputError, match=f"nothing to analyse: {share} of its queries have no letter"):
        nmt_neighbors.analyze(np.random.default_rng(0).normal(size=(len(tokens), 4)), tokens, lang="zh")
