"""Fitting a parser's trees to our words, where it split, joined or respelled them, or split the sentence."""

import itertools
from collections.abc import Iterable, Iterator

from nmt_neighbors.annotate.trees import Leaf, Phrase, leaves, spelling
from nmt_neighbors.errors import InputError

Parse = tuple[int, Phrase | None]  # with its line; None if it failed
GERMAN_CONTRACTIONS = {
    **{"am": ("an", "dem"), "im": ("in", "dem"), "vom": ("von", "dem"), "zur": ("zu", "der")},
    **{f"{word}m": (word, "dem") for word in ["bei", "hinter", "über", "unter", "vor", "zu"]},
    **{
        f"{word}s": (word, "das")
        for word in ["an", "auf", "durch", "für", "hinter", "in", "über", "um", "unter", "vor"]
    },
}


def with_words(tree: Phrase, words: list[list[str]]) -> Phrase:
    """Put the words of `words[i]` in place of leaf i, under its tag. Phrases left empty are dropped."""
    remaining = iter(words)

    def rebuild(node: Phrase | Leaf) -> list[Phrase | Leaf]:
        if isinstance(node, Leaf):
            return [Leaf(node.tag, word) for word in next(remaining)]
        children = [new for child in node.children for new in rebuild(child)]
        return [Phrase(node.label, children)] if children else []

    return Phrase(tree.label, [new for child in tree.children for new in rebuild(child)])


def _assign(theirs: list[str], words: list[str]) -> list[list[str]] | None:
    """Give each word to the leaf in which it starts. None if the leaves end early; ValueError if they differ."""
    theirs = [spelling(leaf).lower() for leaf in theirs]
    text = "".join(theirs)
    owner = [index for index, leaf in enumerate(theirs) for _ in leaf]
    assigned: list[list[str]] = [[] for _ in theirs]
    position = 0
    for word in words:
        if position == len(text):
            return None
        plain = spelling(word).lower()
        expanded = "".join(GERMAN_CONTRACTIONS.get(plain, ()))
        form = next((form for form in (plain, expanded) if form and text.startswith(form, position)), None)
        if form is None:
            if plain.startswith(text[position:]):
                return None
            raise ValueError(word)
        assigned[owner[position]].append(word)
        position += len(form)
    # The Penn Treebank repeats the period of an abbreviation that ends a sentence.
    repeats_period = position < len(text) and text[position:] == theirs[-1] == "." and words[-1].endswith(".")
    if position < len(text) and not repeats_period:
        raise ValueError("")
    return assigned


def _next_tree(parses: Iterator[Parse], number: int, words: list[str], origin: str) -> Phrase | None:
    """Return the tree of sentence `number`, joining several parses if the parser split it."""
    tree, first_line, so_far = Phrase("ROOT", []), 0, ""
    for line, part in parses:
        if part is None:
            return None
        first_line = first_line or line
        tree.children.extend(part.children)
        theirs = [leaf.word for leaf in leaves(tree)]
        try:
            assigned = _assign(theirs, words)
        except ValueError:
            so_far = so_far or " ".join(theirs)
            break
        if assigned is not None:
            return with_words(tree, assigned)
        so_far = " ".join(theirs)
    if not first_line:
        raise InputError(f"{origin} ends before sentence {number}: write (()) for a failed parse")
    sentence = " ".join(words)
    lacking = f", so it lacks '{sentence.removeprefix(so_far).strip()}'" if sentence.startswith(so_far) else ""
    raise InputError(
        f"{origin}, line {first_line}: the tree's leaves are '{so_far}' but sentence {number} is '{sentence}'"
        f"{lacking}. Parse the held-out text in order, with its punctuation, and write (()) for a failed parse"
    )


def align(parses: Iterable[Parse], sentences: list[list[str]], origin: str) -> Iterator[Phrase | None]:
    """One tree or None for each sentence. Whatever might shift a tree to another sentence is an error."""
    stream = iter(parses)
    ahead = next(stream, None)
    for number, words in enumerate(sentences, 1):
        if not words and (ahead is None or ahead[1]):  # an empty line may have a marker of failure, or nothing
            yield None
            continue
        yield _next_tree(itertools.chain([ahead] if ahead else [], stream), number, words, origin)
        ahead = next(stream, None)
    if ahead:
        raise InputError(f"{origin}, line {ahead[0]}: more trees than the {len(sentences)} held-out sentences")
