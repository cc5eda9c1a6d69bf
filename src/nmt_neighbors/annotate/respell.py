"""Giving a parser our words as its treebank spells them, and mapping what it says back to our words."""

import re
from typing import NamedTuple

from nmt_neighbors.annotate.align import GERMAN_CONTRACTIONS, with_words
from nmt_neighbors.annotate.base import Annotation, Annotator

_PLAIN_MARKS = str.maketrans(dict.fromkeys("“”„‟«»", '"') | dict.fromkeys("‘’‚‛‹›", "'") | {"…": "..."})
_ENGLISH_MARKS = str.maketrans(dict.fromkeys("–—", "--"))
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_CLITIC = re.compile("'(s|m|d|t|re|ve|ll)", re.I)
# Each group is a token of the Penn Treebank.
_CONTRACTED = re.compile(r"(\w+)(n't)|(\w[\w.-]*)('(?:s|m|d|re|ve|ll))|(can)(not)|(gon|wan)(na)|(got)(ta)", re.I)


class Token(NamedTuple):
    """A token in the spelling that the parser expects."""

    text: str
    words: list[int]  # those of ours that take its annotation; none for the second half of a word that was split


def _joined_clitics(tokens: list[Token], language: str) -> list[Token]:
    """Rejoin words such as `don’t`, which Moses splits into three at a curly apostrophe."""
    joined: list[Token] = []
    for token in tokens:
        is_clitic = _CLITIC.fullmatch(f"'{token.text}") if language == "en" else token.text == "s"
        if is_clitic and len(joined) > 1 and joined[-1].text == "'":
            token = Token(f"'{token.text}", joined.pop().words + token.words)
        joined.append(token)
    return joined


def _english(tokens: list[Token]) -> list[Token]:
    respelled: list[Token] = []
    for text, words in tokens:
        if text.lower() == "'t" and respelled and re.fullmatch(r"\w+n", respelled[-1].text, re.I):
            verb = respelled.pop()  # Moses has `didn 't` where the treebank has `did n't`
            respelled += [Token(verb.text[:-1], verb.words), Token(verb.text[-1] + text, words)]
        elif match := _CONTRACTED.fullmatch(text):
            first, second = filter(None, match.groups())
            respelled += [Token(first, words), Token(second, [])]
        else:
            respelled.append(Token(text.translate(_ENGLISH_MARKS), words))
    return respelled


def _german_expanded(tokens: list[Token]) -> list[Token]:
    expanded = []
    for text, words in tokens:
        if text.isupper() or text.lower() not in GERMAN_CONTRACTIONS:  # `AM` is no preposition
            expanded.append(Token(text, words))
        else:
            preposition, article = GERMAN_CONTRACTIONS[text.lower()]
            expanded += [Token(text[0] + preposition[1:], words), Token(article, [])]
    return expanded


def respell(words: list[str], language: str, expands_contractions: bool) -> list[Token]:
    """Spell the words as the parser's treebank does: Universal Dependencies has `in dem` for `im`, unlike TIGER."""
    tokens = [Token(_BRACKETS.get(word, word), [index]) for index, word in enumerate(words)]
    if language not in ("en", "de"):  # other treebanks keep their language's own quotation marks
        return tokens
    tokens = [Token(text.translate(_PLAIN_MARKS), ours) for text, ours in tokens]
    tokens = _joined_clitics(tokens, language)
    if language == "en":
        return _english(tokens)
    return _german_expanded(tokens) if expands_contractions else tokens


def _on_our_words(annotation: Annotation, tokens: list[Token], words: list[str]) -> Annotation:
    def by_word(values: list[str | None] | None) -> list[str | None] | None:
        return values and [value for value, token in zip(values, tokens, strict=True) for _ in token.words]

    tree = annotation.tree and with_words(annotation.tree, [[words[i] for i in token.words] for token in tokens])
    return Annotation(by_word(annotation.lemmas), by_word(annotation.upos), tree)


class Respelling:
    """An annotator that takes our words, around one that takes its treebank's."""

    def __init__(self, parser: Annotator, language: str, expands_contractions: bool) -> None:
        self.parser, self.name, self.notes = parser, parser.name, parser.notes
        self._language, self._expands_contractions = language, expands_contractions

    def annotate(self, sentences: dict[int, list[str]]) -> list[Annotation]:
        respelled = {
            line: respell(words, self._language, self._expands_contractions) for line, words in sentences.items()
        }
        annotations = self.parser.annotate(
            {line: [token.text for token in tokens] for line, tokens in respelled.items()}
        )
        return list(map(_on_our_words, annotations, respelled.values(), sentences.values()))
