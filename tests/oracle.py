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


def _nearest_first(vector, candidates, vectors):
    def cosine(row):
        return np.float32(vector @ vectors[row] / np.linalg.norm(vector) / np.linalg.norm(vectors[row]))

    return sorted(candidates, key=lambda row: (-cosine(row), row))


def links(source, target, source_states, target_states):
    """{(line, source word, target word)}. `source` and `target` are lists of dicts, one for each state."""
    found = set()
    for row, ours in enumerate(source):
        at_home, abroad = (
            [n for n, t in enumerate(side) if t["sentence"] == ours["sentence"]] for side in (source, target)
        )
        for near in _nearest_first(source_states[row], abroad, target_states)[:1]:
            if _nearest_first(target_states[near], at_home, source_states)[0] == row:
                found.add((ours["sentence"], ours["word_index"], target[near]["word_index"]))
    return found


def alignment_error(predicted, sure, possible, words):
    """The rate and its chance level. `words` has each side's sentences."""
    possible, size = possible | sure, len(predicted) + len(sure)
    random_hits = 0
    for line, _, _ in predicted:
        in_the_line = sum(link[0] == line for link in [*sure, *possible])
        random_hits += in_the_line / len(words[0][line]) / len(words[1][line])
    return 1 - (len(predicted & sure) + len(predicted & possible)) / size, 1 - random_hits / size


def _frequency_class(token, side):
    count = token.get("count") or sum(other["token"] == token["token"] for other in side)
    return max(limit for limit in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000) if limit <= count)


def across(source, target, source_states, target_states, words, gold, synsets, k, band):
    """{metric: [(the query's tag, value, chance)]}. `synsets` has each side's map from a word to a set of them."""
    found, both, all_states = defaultdict(list), source + target, [*source_states, *target_states]

    def sentence_means(side, states):
        lines = sorted({token["sentence"] for token in side})
        return {
            line: np.mean([s for t, s in zip(side, states, strict=True) if t["sentence"] == line], 0) for line in lines
        }

    def concepts(token, side):
        return synsets[side].get(token["word"].lower(), set()) | synsets[side].get(token["lemma"].lower(), set())

    translations = sentence_means(target, target_states)
    for line, mean in sentence_means(source, source_states).items():
        if line in translations:
            right = [words[1][other] == words[1][line] for other in _nearest_first(mean, translations, translations)]
            found["retrieval"].append((None, right[0], np.mean(right)))
    classes = [_frequency_class(token, target) for token in target]
    for token, state in zip(source, source_states, strict=True):
        if not band[0] <= (token.get("count") or sum(other["token"] == token["token"] for other in source)) <= band[1]:
            continue
        others = [row for row, other in enumerate(both) if other["token"] != token["token"]]
        at_home = [row < len(source) for row in _nearest_first(state, others, all_states)]
        found["same_language"].append((token["upos"], np.mean(at_home[:k]), np.mean(at_home)))
        ranked = [target[row] for row in _nearest_first(state, range(len(target)), target_states)]
        in_the_pair = [near["sentence"] == token["sentence"] for near in ranked]
        linked = [
            near["sentence"] == token["sentence"]
            and (token["sentence"], token["word_index"], near["word_index"]) in gold
            for near in ranked
        ]
        for metric, hits in {"same_pair": in_the_pair, "aligned": linked}.items():
            if any(hits):
                found[metric].append((token["upos"], hits[0], np.mean(hits)))
        if token["upos"] in ("NOUN", "VERB", "ADJ", "ADV") and (ours := concepts(token, 0)):
            stratum = token["upos"], _frequency_class(token, source)
            alike = [near for near, own in zip(target, classes, strict=True) if (near["upos"], own) == stratum]
            value, chance = ([bool(ours & concepts(near, 1)) for near in some] for some in (ranked[:k], alike))
            found["same_concept"].append((token["upos"], np.mean(value), np.mean(chance) if chance else np.nan))
    return found
