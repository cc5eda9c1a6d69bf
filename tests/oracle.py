"""docs/method.md in plain, slow Python, one pair at a time. It shares no code with the package."""

import re
from collections import Counter, defaultdict

import numpy as np
from nltk import Tree


def neighbors(states, types, query, k, view):
    vectors = np.asarray(states, np.float64)
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = (vectors * vectors[query]).sum(1).astype(np.float32)
    rows = [row for row in range(len(types)) if row != query and (view == "all" or types[row] != types[query])]
    return [(row, cosines[row]) for row in sorted(rows, key=lambda row: (-cosines[row], row))[:k]]


def brackets(tree, start=0):
    if isinstance(tree[0], str):
        return []
    found = [(re.split("[-=]", tree.label())[0], start, start + len(tree.leaves()))]
    for child in tree:
        found += brackets(child, start)
        start += len(child.leaves())
    return found


def parseval(gold, test):
    ours, theirs = brackets(gold), brackets(test)
    matched = sum((Counter(ours) & Counter(theirs)).values())
    tags = sum(a[1] == b[1] for a, b in zip(gold.pos(), test.pos(), strict=False))
    equal = {"equal_length_precision": matched / len(theirs)} if len(gold.leaves()) == len(test.leaves()) else {}
    return equal | {
        "parseval_precision": matched / len(theirs),
        "parseval_recall": matched / len(ours),
        "matched_brackets": matched,
        "cross_brackets": sum(any(a < c < b < d or c < a < d < b for _, a, b in ours) for _, c, d in theirs),
        "tag_accuracy": tags / max(len(gold.leaves()), len(test.leaves())),
        "same_length": len(gold.leaves()) == len(test.leaves()),
        "same_subtree": gold is test,
    }


class Text:
    """`related` maps a key to its set R, and `nearest` a type to its nearest types."""

    def __init__(self, tokens, trees, related, nearest):
        rows, parsed = tokens.to_dict("records"), [Tree.fromstring(tree) if tree else None for tree in trees]
        self.types, self.related, self.nearest = [row["token"] for row in rows], related, nearest
        self.sentences = [row["sentence"] for row in rows]
        self.keys = [{row[name].lower() for name in ("word", "lemma") if isinstance(row[name], str)} for row in rows]
        self.subtrees = [
            tree and tree[tree.leaf_treeposition(row["word_index"])[:-2]]
            for row in rows
            for tree in [parsed[row["sentence"]]]
        ]

    def means(self, query, listed):
        """Each metric's mean over a query's list of (row, cosine)."""
        token, keys, subtrees = self.types[query], self.keys, self.subtrees
        words = set().union(*(self.related.get(key, set()) for key in keys[query]))
        values = defaultdict(list)
        for row, cosine in listed:
            covered, shared = bool(keys[row] & words), bool(keys[row] & keys[query])
            pair = {
                "same_token": self.types[row] == token,
                "same_sentence": self.sentences[row] == self.sentences[query],
                "concentration": (1 - float(cosine)) ** 2,
                "wordnet": covered,
            }
            pair |= {"wordnet_same_lemma": covered and shared, "wordnet_related": covered and not shared}
            pair |= {"in_lexicon": bool(words), "parsed": bool(subtrees[query] and subtrees[row])}
            if token in self.nearest:
                pair["embedding"] = self.types[row] in self.nearest[token]
            if pair["parsed"]:
                pair |= parseval(subtrees[query], subtrees[row])
                if not pair["same_sentence"]:
                    pair["other_sentence_precision"] = pair["parseval_precision"]
            for name, value in pair.items():
                values[name].append(value)
        return {name: sum(pairs) / len(pairs) for name, pairs in values.items()}


def nearest_types(embeddings, vocab, wanted, k):
    return {
        token: {vocab[row] for row, _ in neighbors(embeddings, vocab, vocab.index(token), k, "all")}
        for token in set(wanted) & set(vocab)
    }


def per_query(states, tokens, embeddings, vocab, trees, related, k, band, view):
    """{metric: {query row: mean}}"""
    text, found = Text(tokens, trees, related, nearest_types(embeddings, vocab, vocab, k)), defaultdict(dict)
    for query, token in enumerate(text.types):
        if band[0] <= text.types.count(token) <= band[1]:
            for name, mean in text.means(query, neighbors(states, text.types, query, k, view)).items():
                found[name][query] = mean
    return found


def label_means(tokens, column, query, rows):
    """Both metrics of a label for one query's list of rows, and the second one's chance level. `tokens` are dicts."""

    def lemma(token):
        return (token["lemma"] if isinstance(token.get("lemma"), str) else token["word"]).lower()

    def place(token):
        return token["sentence"], token["word_index"]

    own = tokens[query]
    labelled = [token for token in tokens if isinstance(token[column], str) and lemma(token) == lemma(own)]
    neighbors = [tokens[row] for row in rows if isinstance(tokens[row][column], str)]
    if not isinstance(own[column], str) or not neighbors:
        return {}
    means = {column: np.mean([token[column] == own[column] for token in neighbors])}
    same_word = [token for token in neighbors if lemma(token) == lemma(own) and place(token) != place(own)]
    if same_word and len({token[column] for token in labelled}) > 1:
        elsewhere = {place(token): token[column] for token in labelled if place(token) != place(own)}
        means[f"{column}_same_word"] = np.mean([token[column] == own[column] for token in same_word])
        means["chance"] = np.mean([label == own[column] for label in elsewhere.values()])
    return means
