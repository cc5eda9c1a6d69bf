"""The words of a line: Moses's, with ICU's dictionaries for the scripts that have no spaces."""

import regex

from nmt_neighbors.corpus import moses
from nmt_neighbors.languages import is_written_without_spaces, short_code

_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
WITHOUT_SPACES = regex.compile(rf"[{_SCRIPTS}\u3001-\u303f\uff01-\uff65]")  # with their punctuation
_SPACE_WITHIN = regex.compile(f"(?<={WITHOUT_SPACES.pattern}) (?={WITHOUT_SPACES.pattern})")


def _cut(token: str, language: str) -> list[str]:
    if not WITHOUT_SPACES.search(token):
        return [token]
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(token, short_code(language)))


def to_analyse(line: str, language: str) -> list[str]:
    """Return the words of a cleaned line, whole in every script."""
    tokens = moses.tokenize(line, language, in_every_script=not line.isascii())
    return [word for token in tokens for word in _cut(token, language)]


def to_train_on(line: str, language: str) -> list[str]:
    """Return the same, except that foreign scripts are left to Moses, so that no model is trained again for them."""
    return to_analyse(line, language) if is_written_without_spaces(language) else moses.tokenize(line, language)


def joined(words: list[str], language: str) -> str:
    """Return the words as plain text."""
    line = moses.detokenize(words, language)
    return _SPACE_WITHIN.sub("", line) if is_written_without_spaces(language) else line
