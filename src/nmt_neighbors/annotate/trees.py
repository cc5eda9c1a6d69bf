"""Bracketed constituency trees: reading them as parsers and treebanks print them, and writing them plainly."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import clean, read_lines

MAX_DEPTH = 200  # phrases inside each other, without the wrapper
MAX_NODES = 1000  # words and phrases. Comparing two subtrees takes the product of their sizes
_WRAPPERS = ("", "ROOT", "TOP", "S1", "VROOT")
# A whole preterminal comes first, since STTS has the tag `$(` and some parsers leave a bracket word unescaped.
_TOKEN = re.compile(r"\(\s*(\$\(|[^\s()]+)\s+([^\s()]+|[()])\s*\)|\(\s*([^\s()]*)|(\))|(\S+)")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_SPELLINGS = _BRACKETS | {"\\/": "/", "\\*": "*", "``": '"', "''": '"', "`": "'", "…": "...", "–": "--", "—": "--"}
_SPELLINGS |= dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘’‚", "'") | {"*LRB*": "(", "*RRB*": ")"}
_SPELLING = re.compile("|".join(map(re.escape, _SPELLINGS)))


class Leaf(NamedTuple):
    tag: str
    word: str


class Phrase(NamedTuple):
    label: str
    children: "list[Phrase | Leaf]"


def leaves(node: Phrase | Leaf) -> list[Leaf]:
    return [node] if isinstance(node, Leaf) else [leaf for child in node.children for leaf in leaves(child)]


def phrase_above(node: Phrase, index: int) -> tuple[Phrase, int]:
    """The phrase directly above a leaf, and the leaf's place in it."""
    before = 0
    for child in node.children:
        if index < before + (size := len(leaves(child))):
            break
        before += size
    return (node, index) if isinstance(child, Leaf) else phrase_above(child, index - before)


def spelling(word: str) -> str:
    """Return a key that is equal for a word and the ways in which parsers rewrite it."""
    return _SPELLING.sub(lambda match: _SPELLINGS[match[0]], clean(word))


def escape(text: str) -> str:
    return text.replace("(", "-LRB-").replace(")", "-RRB-")


def write(node: Phrase | Leaf) -> str:
    if isinstance(node, Leaf):
        return f"({escape(node.tag)} {escape(node.word)})"
    return f"({node.label} {' '.join(map(write, node.children))})"


def within_limit(text: str | None) -> str | None:
    """Return a written tree, or None if it is so large that it counts as a failed parse."""
    return text if text and text.count("(") <= MAX_NODES else None


def _finish(node: Phrase | Leaf | None, x_fails: bool) -> Phrase | None:
    """Put one ROOT in place of any wrappers."""
    if x_fails and isinstance(node, Phrase) and node.label == "X" and node.children == leaves(node):
        return None
    children = [node] if node else []
    while len(children) == 1 and isinstance(children[0], Phrase) and children[0].label in _WRAPPERS:
        children = children[0].children
    return Phrase("ROOT", children) if children else None


def parse_all(text: str, origin: str, x_fails: bool = False) -> Iterator[tuple[int, Phrase | None]]:
    """Each tree with its line; None for a failed parse. Labels are cut and empty elements dropped.

    With `x_fails`, a flat X with no wrapper is a failed parse too: it is what CoreNLP prints for one.
    """
    stack: list[Phrase] = []
    line, counted, first_line = 1, 0, 1
    for match in _TOKEN.finditer(text):
        tag, word, label, closing, stray = match.groups()
        if not stack or stray:
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            first_line = first_line if stack else line
        node: Phrase | Leaf | None
        if stray == "SENTENCE_SKIPPED_OR_UNPARSABLE" and not stack:
            node = None
        elif stray or (closing and not stack):
            raise InputError(
                f"{origin}, line {line}: unexpected '{match[0][:40]}'; a tree reads (LABEL (TAG word) ...)"
            )
        elif label is not None:
            if len(stack) > MAX_DEPTH or (len(stack) == MAX_DEPTH and stack[0].label not in _WRAPPERS):
                raise InputError(f"{origin}, line {first_line}: the tree is over {MAX_DEPTH} deep, or lacks a ')'")
            stack.append(Phrase(re.split("[-=]", label)[0] or label, []))
            continue
        elif closing:
            node = stack.pop()
            node = node if node.children else None
        else:
            node = None if tag == "-NONE-" else Leaf(tag, word)
        if not stack:
            yield first_line, _finish(node, x_fails)
        elif node:
            stack[-1].children.append(node)
    if stack:
        raise InputError(f"{origin}, line {first_line}: the tree that starts here lacks {len(stack)} closing ')'")


def parse(text: str, origin: str = "a tree", x_fails: bool = False) -> Phrase | None:
    parses = list(parse_all(text, origin, x_fails))
    if len(parses) > 1:
        raise InputError(f"{origin} holds {len(parses)} trees instead of one")
    return parses[0][1] if parses else None


def read(path: Path, x_fails: bool = False) -> Iterator[tuple[int, Phrase | None]]:
    """Read trees on one line or many. Lines between trees that start with `#` and hold no bracket are comments."""
    lines = ("" if line.startswith("#") and not re.search(r"[()]", line) else line for line in read_lines(path))
    return parse_all("\n".join(lines), str(path), x_fails)
