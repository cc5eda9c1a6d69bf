"""The Moses tokeniser and detokeniser, with the tokeniser's faults in other scripts mended."""

import functools
import importlib
import re
import unicodedata
from typing import Any

from nmt_neighbors.languages import short_code

# Their training text must stay as it is, byte for byte, or every user would train again.
_AS_MOSES = ("en", "de")
_JOINERS = "\u200c\u200d"
_PARTED_CLITIC = re.compile(r"(?<=\w) ' ?(s|t|re|ve|ll|d|m)\b(?!')| (n't)\b", re.I)


@functools.cache
def _moses() -> Any:
    """It takes a third of a second to import, and Snakemake and most jobs tokenise nothing."""
    return importlib.import_module("sacremoses")


@functools.cache
def _tokenizer(language: str) -> Any:
    return _moses().MosesTokenizer(short_code(language))


@functools.cache
def _detokenizer(language: str) -> Any:
    return _moses().MosesDetokenizer(short_code(language))


@functools.cache
def _letters(language: str) -> frozenset[str]:
    """What Moses keeps inside a word. It sets any other character apart."""
    return frozenset(_tokenizer(language).IsAlnum)


@functools.cache
def _is_attached(character: str) -> bool:
    return character in _JOINERS or unicodedata.category(character).startswith("M")


def _as_moses_should_see_it(line: str, language: str, in_every_script: bool) -> tuple[str, list[str]]:
    """A stand-in for the line, and what each of its characters stands for, spaces aside.

    A mark that Moses would part from its base is hidden behind it. A letter of a script that Moses does not know
    becomes an `a`.
    """
    letters, is_cjk = _letters(language), _moses().util.is_cjk
    shown: list[str] = []
    meant: list[str] = []
    for character in line:
        has_base = bool(shown) and shown[-1] != " "
        if has_base and _is_attached(character) and not (character in letters and shown[-1] in letters):
            meant[-1] += character
            continue
        is_new_letter = character not in letters and character.isalpha() and (in_every_script or not is_cjk(character))
        shown.append("a" if is_new_letter else character)
        if character != " ":
            meant.append(character)
    return "".join(shown).replace("DOTMULTI", "DOTMULTJ"), meant  # Moses would turn that word into a period


def tokenize(line: str, language: str, in_every_script: bool = False) -> list[str]:
    """Return the tokens of a cleaned line. `in_every_script` also keeps the letters of foreign words together."""
    if language in _AS_MOSES and not in_every_script:
        return _tokenizer(language).tokenize(line, escape=False)
    stand_in, meant = _as_moses_should_see_it(line, language, in_every_script)
    characters = iter(meant)
    words = _tokenizer(language).tokenize(stand_in, escape=False)
    return ["".join(next(characters) for _ in word) for word in words]


def split_hyphens(word: str, language: str) -> list[str]:
    """Split at hyphens as the Moses option -a does: `well @-@ known`."""
    pattern, replacement = _tokenizer(language).AGGRESSIVE_HYPHEN_SPLIT
    return pattern.sub(replacement, word).split()


def detokenize(words: list[str], language: str) -> str:
    return _detokenizer(language).detokenize(words, unescape=False)


def restore(words: list[str], language: str) -> str:
    """The plain sentence of a corpus that others tokenised, as `Europe ' s` or `did n't`, which Moses never writes."""
    line = " ".join(words)
    if short_code(language) == "en":
        line = _PARTED_CLITIC.sub(lambda match: match[2] or f"'{match[1]}", line)
    return detokenize(line.split(), language)
