"""Reading text files as people save them. Every reader of users' text goes through here."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nmt_neighbors.errors import InputError

MAX_LINE_CHARACTERS = 100_000

_OPENERS: list[tuple[bytes, Callable[..., Any]]] = [
    (rb"\x1f\x8b", gzip.open),
    (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    (rb"\xfd7zXZ\x00", lzma.open),
]
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_UNDECODED = re.compile("[\udc80-\udcff]")
# Control characters that are not white space, the soft hyphen, zero-width space, word joiner and stray BOMs.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff]")
MOSES_ESCAPES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
_UNESCAPED = {escape: plain for plain, escape in MOSES_ESCAPES.items()} | {"&#39;": "'", "&nbsp;": " "}
_ESCAPE = re.compile("|".join(_UNESCAPED))


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """Open a plain, gzip, bzip2 or xz file. The content decides, not the name."""
    try:
        with path.open("rb") as stream:
            start = stream.read(10)
        if start.startswith(b"PK\x03\x04"):
            raise InputError(f"{path} is a zip archive or a workbook: unpack it, or save it as text")
        opener = next((opener for magic, opener in _OPENERS if re.match(magic, start)), open)
        with opener(path, "rb") as stream:
            yield stream
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is cut short or damaged ({error}): copy it again") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Yield lines without their ends. A byte order mark overrides `encoding`.

    Only LF ends a line, except in a file that has none and several CRs, as old Macs and their spreadsheets write.
    """
    with open_bytes(path) as raw:
        start = raw.peek(4)[:4]
        encoding = next((name for mark, name in _MARKS if start.startswith(mark)), encoding)
        try:
            head = raw.read(4 * MAX_LINE_CHARACTERS).decode(encoding, "ignore")
            raw.seek(0)
            end = "\r" if "\n" not in head and head.count("\r") > 1 else "\n"
            stream = io.TextIOWrapper(raw, encoding=encoding, errors="surrogateescape", newline=end)
            for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_CHARACTERS + 2), ""), 1):
                line = line.rstrip("\r\n")
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{path}, line {number}: over {MAX_LINE_CHARACTERS:,} characters; put one sentence on each line"
                    )
                if (not line.isascii() and _UNDECODED.search(line)) or (number == 1 and "\0" in line):
                    raise InputError(
                        f"{path}, line {number}: not valid {encoding}; save the file as UTF-8, "
                        "or for a corpus set `encoding` (such as latin-1, cp1252 or utf-16-le)"
                    )
                yield line
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{path} cannot be read as {encoding}: {error}") from error


def clean(line: str) -> str:
    """Return NFC text with single spaces, so that tokeniser, BPE and parser all see the same words."""
    if "&" in line:
        line = _ESCAPE.sub(lambda match: _UNESCAPED[match[0]], line)
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", line)).split())


def read_sentences(path: Path) -> Iterator[list[str]]:
    """The words of each line of a file that the workflow tokenised."""
    with path.open(encoding="utf-8", newline="\n") as stream:
        yield from map(str.split, stream)
