"""Parsers get their treebank's spelling, and our words get what they say."""

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from nmt_neighbors.annotate import trees
from nmt_neighbors.annotate.parsers import Parser
from nmt_neighbors.annotate.respell import respell
from nmt_neighbors.corpus.moses import tokenize

CONTRACTED = [
    "I didn't go.",
    "We won't go, and they can't.",
    "It's the dog's bone, isn't it?",
    "I'm sure you'll say we've gone, but we're here and I'd stay.",
    'She said "I cannot" (twice).',
]


def texts(words, language="en", expands=False):
    return [token.text for token in respell(words, language, expands)]


@pytest.mark.parametrize("line", CONTRACTED)
def test_english_gets_the_tokens_of_spacys_own_tokenizer(line):
    expected = [token.text for token in spacy.blank("en")(line)]
    curly = line.replace("'", "’").replace(' "', " “").replace('" ', "” ")
    assert texts(tokenize(line, "en")) == texts(tokenize(curly, "en")) == texts(expected) == expected


def test_a_whole_contraction_is_split_and_takes_its_first_part():
    assert respell(["Didn't", "-LRB-"], "en", False) == [("Did", [0]), ("n't", []), ("(", [1])]


def test_german_contractions_are_expanded_only_for_treebanks_that_do():
    words = ["Im", "„", "AM", "“", "zur", "geht", "’", "s"]
    assert texts(words, "de") == ["Im", '"', "AM", '"', "zur", "geht", "'s"]
    assert texts(words, "de", expands=True) == ["In", "dem", '"', "AM", '"', "zu", "der", "geht", "'s"]


@given(
    st.lists(
        st.sampled_from(["n", "didn", "'t", "’", "'", "t", "s", "can't", "cannot", "im", "zur", "„", "a"]), min_size=1
    ),
    st.sampled_from(["en", "de", "fr"]),
)
def test_every_word_takes_one_token_in_order(words, language):
    tokens = respell(words, language, expands_contractions=True)
    assert [word for token in tokens for word in token.words] == list(range(len(words)))
    assert all(token.text for token in tokens)


def test_spacy_tags_contractions_rightly(fetched):
    lines = ["I didn't go.", "We won't go.", "I don't know.", "I don’t know.", "They can't swim."]
    sentences = dict(enumerate(tokenize(line, "en") for line in lines))
    annotations = Parser("spacy", fetched("spacy", "en")).open("en", {}).annotate(sentences)
    did, will, straight, curly, can = annotations
    assert did.upos == will.upos == straight.upos == can.upos == ["PRON", "AUX", "PART", "VERB", "PUNCT"]
    assert [each.lemmas[1:3] for each in (did, will, can)] == [["do", "not"], ["will", "not"], ["can", "not"]]
    assert curly.upos == ["PRON", "AUX", "PART", "PART", "VERB", "PUNCT"] and curly.lemmas[1] == "do"
    for annotation, words in zip(annotations, sentences.values(), strict=True):
        assert [leaf.word for leaf in trees.leaves(annotation.tree)] == words
