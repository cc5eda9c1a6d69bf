"""The metrics of (query, neighbour) pairs. A new one is a function here, added to `FAMILIES` and `BUILT_IN`.

A family yields each of its metrics' names with a value for each pair, NaN where the pair is left out. It yields nothing
if the bundle lacks what it needs. Chance levels, intervals, tables and the columns of `load` follow from that.
"""

import numpy as np

from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.labels import labels
from nmt_neighbors.metrics.pairs import Family, Pairs, Values


def same_token(context: Context, pairs: Pairs) -> Values:
    yield "same_token", context.types[pairs.query] == context.types[pairs.neighbor]


def same_sentence(context: Context, pairs: Pairs) -> Values:
    yield "same_sentence", context.sentence[pairs.query] == context.sentence[pairs.neighbor]


def concentration(context: Context, pairs: Pairs) -> Values:
    yield "concentration", (1 - pairs.cosine) ** 2


def embedding(context: Context, pairs: Pairs) -> Values:
    if context.bundle.embeddings is None:
        return
    are_near = context.are_near_embeddings(pairs.query, pairs.neighbor)
    yield "embedding", np.where(context.vocab_row[pairs.query] >= 0, are_near, np.nan)


def wordnet(context: Context, pairs: Pairs) -> Values:
    if context.relations is None:
        return
    covered = context.are_related(context.related, pairs.query, pairs.neighbor)
    same_lemma = context.share_a_key(pairs.query, pairs.neighbor)
    yield "wordnet", covered
    yield "wordnet_same_lemma", covered & same_lemma
    yield "wordnet_related", covered & ~same_lemma
    yield "in_lexicon", context.is_in_lexicon(pairs.query)


def parseval(context: Context, pairs: Pairs) -> Values:
    """The query's subtree is the gold one, and the neighbour's the test."""
    if not context.has_trees:
        return
    subtrees = context.subtrees
    parsed = (context.parsed_word[pairs.query] >= 0) & (context.parsed_word[pairs.neighbor] >= 0)
    query, neighbor = context.parsed_word[pairs.query[parsed]], context.parsed_word[pairs.neighbor[parsed]]
    gold, test = subtrees.shape[query], subtrees.shape[neighbor]
    matched, crossing, equal_tags = subtrees.compare(gold, test).T
    brackets, lengths = np.diff(subtrees.bracket_starts), np.diff(subtrees.tag_starts)  # by shape
    precision, same_length = matched / brackets[test], lengths[gold] == lengths[test]
    elsewhere = (context.sentence[pairs.query] != context.sentence[pairs.neighbor])[parsed]
    of_parsed_pairs = {
        "parseval_precision": precision,
        "parseval_recall": matched / brackets[gold],
        "matched_brackets": matched,
        "cross_brackets": crossing,
        "tag_accuracy": equal_tags / np.maximum(lengths[gold], lengths[test]),
        "equal_length_precision": np.where(same_length, precision, np.nan),
        "other_sentence_precision": np.where(elsewhere, precision, np.nan),
        "same_length": same_length,
        "same_subtree": subtrees.phrase[query] == subtrees.phrase[neighbor],
    }
    for name, values in of_parsed_pairs.items():
        of_all_pairs = np.full(len(parsed), np.nan)
        of_all_pairs[parsed] = values
        yield name, of_all_pairs
    yield "parsed", parsed


FAMILIES: list[Family] = [same_token, same_sentence, concentration, embedding, wordnet, parseval, labels]
# Their metrics, beside those of labels
COUNTS = ("concentration", "matched_brackets", "cross_brackets")  # which are no shares
BUILT_IN = (
    *COUNTS,
    *("same_token", "same_sentence", "embedding", "wordnet", "wordnet_same_lemma", "wordnet_related", "in_lexicon"),
    *("parseval_precision", "parseval_recall", "tag_accuracy", "equal_length_precision", "other_sentence_precision"),
    *("same_length", "same_subtree", "parsed"),
)
