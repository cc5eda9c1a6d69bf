"""CoNLL-U, the format of Universal Dependencies."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import conllu
from conllu.exceptions import ParseException

from nmt_neighbors.corpus.gold import GoldSentence, GoldWord
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import clean, read_lines

DEFAULT_LABEL = "deprel"
_FIELDS = 10
_FIRST_WORD = re.compile(r"1(-\d+)?(\t[^\t]*){7}")


def is_conllu(path: Path, encoding: str = "utf-8") -> bool:
    """Tell CoNLL-U by the file's name, or by its first line that is no comment."""
    if ".conllu" in path.name.lower():
        return True
    lines = (line for line in itertools.islice(read_lines(path, encoding), 200) if line.strip() and line[0] != "#")
    return bool(_FIRST_WORD.match(next(lines, "")))


def _blocks(path: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    """Each sentence's first line number, and its lines."""
    numbered = enumerate((line.strip() for line in read_lines(path, encoding)), 1)
    for has_text, group in itertools.groupby(numbered, lambda entry: bool(entry[1])):
        block = list(group)
        for number, line in block if has_text else ():
            if line[0] != "#" and (count := line.count("\t") + 1) != _FIELDS:
                raise InputError(f"{path}, line {number}: {count} fields where CoNLL-U has {_FIELDS}, parted by tabs")
        if has_text and any(line[0] != "#" for _, line in block):
            yield block[0][0], [line for _, line in block]


def _given(value: Any) -> str | None:
    return None if value in (None, "_", "") else clean(str(value))


def _words(form: str, token: Any) -> list[GoldWord]:
    """Return the form as one word, unless it is empty. Its spaces become underscores: `sinh viên` is `sinh_viên`."""
    columns = {name: token[name] for name in ("deprel", "upos", "xpos")}
    labels = {name: _given(value) for name, value in ((token["misc"] or {}) | (token["feats"] or {}) | columns).items()}
    known = {name: value for name, value in labels.items() if value}
    word = clean(form).replace(" ", "_")
    return [GoldWord(word, _given(token["lemma"]), known.get("upos"), known)] if word else []


def _of_multiword_token(form: str, parts: list[Any]) -> list[GoldWord]:
    """Split `don't` into `do` and `n't`. `im`, which `in dem` does not spell, stays one word."""
    if "".join(part["form"] for part in parts) == form:
        return [word for part in parts for word in _words(part["form"], part)]
    heads = [part["head"] for part in parts]
    return _words(form, next((part for part in parts if part["id"] in heads), parts[0]))


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).lower()


def _sentence(tokens: Any, where: str) -> GoldSentence:
    syntactic = [token for token in tokens if isinstance(token["id"], int)]
    if [token["id"] for token in syntactic] != list(range(1, len(syntactic) + 1)):
        raise InputError(f"{where}: the words are not numbered 1, 2, 3 and so on; a blank line must end each sentence")
    ranges = {token["id"][0]: token for token in tokens if isinstance(token["id"], tuple) and token["id"][1] == "-"}
    words: list[GoldWord] = []
    spaced, done = "", 0
    while done < len(syntactic):
        token = ranges.get(done + 1, syntactic[done])
        end = max(token["id"][2], done + 1) if done + 1 in ranges else done + 1
        words += _of_multiword_token(token["form"], syntactic[done:end])
        spaced += token["form"] + ("" if (token["misc"] or {}).get("SpaceAfter") == "No" else " ")
        done = end
    plain = clean(tokens.metadata.get("text") or spaced)
    if _letters(plain) != _letters(clean(spaced)):
        raise InputError(
            f"{where}: the words '{clean(spaced)}' do not spell the sentence's `# text`, '{plain}', so their labels "
            "would not fit it. Mend one of them, or delete that line"
        )
    return GoldSentence(plain, words)


def read(path: Path, encoding: str = "utf-8") -> Iterator[GoldSentence]:
    for number, lines in _blocks(path, encoding):
        where = f"{path}, the sentence from line {number}"
        try:
            (tokens,) = conllu.parse("\n".join(lines))
        except ParseException as error:
            raise InputError(f"{where}: not valid CoNLL-U ({error})") from error
        yield _sentence(tokens, where)
