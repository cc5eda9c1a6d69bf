"""Reading a bundle from its folder. docs/bundles.md describes the files."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from nmt_neighbors.annotate import trees
from nmt_neighbors.bundle.contents import LABEL, Bundle, Sentences
from nmt_neighbors.bundle.meta import STATES, WORDS, lists_its_words, read_meta, token_table
from nmt_neighbors.bundle.scale import at_a_safe_scale
from nmt_neighbors.bundle.validate import REQUIRED_COLUMNS, check_arrays, check_tokens, check_trees, notes_on_columns
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import read_lines

_DOUBLED_QUOTES = re.compile(r'"[^"]*(""[^"]*)+"')
_BACKSLASHED_QUOTES = re.compile(r'([^"]*\\")+[^"]*')


def map_array(path: Path) -> np.ndarray:
    try:
        return at_a_safe_scale(np.lib.format.open_memmap(path, mode="r"))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} is missing, cut short or not written by numpy.save ({error})") from error


def _refuse_quoting(path: Path, rows: dict[int, list[str]]) -> None:
    """A table is taken for quoted only if every one of its quotation marks is written as some writer escapes it."""
    marked = [(line, cell) for line, cells in rows.items() for cell in cells if '"' in cell]
    for escaped in (_DOUBLED_QUOTES, _BACKSLASHED_QUOTES):
        if marked and all(escaped.fullmatch(cell) for _, cell in marked):
            line, cell = marked[0]
            raise InputError(
                f"{path}, line {line}: {cell} looks quoted or escaped, and would be read as it stands. Write "
                "tokens.parquet, or save the table without quoting (in pandas: quoting=csv.QUOTE_NONE, quotechar=None)"
            )


def _column_name(cell: str) -> str:
    """Return the name in lower case, except for a label's own name."""
    name = cell.strip()
    return LABEL + name[len(LABEL) :] if name.lower().startswith(LABEL) else name.lower()


def _cells(line: str, is_quoted: bool, where: str) -> list[str]:
    if not is_quoted:
        return line.split("\t")
    try:
        return next(csv.reader([line], delimiter="\t", strict=True))
    except csv.Error as error:
        raise InputError(f"{where}: {error}. Double the quotation marks inside a quoted cell") from error


def _read_tsv_tokens(path: Path) -> tuple[pd.DataFrame, list[int]]:
    """Return the table of tokens, and each row's line in the file."""
    lines = {number: line for number, line in enumerate(read_lines(path), 1) if line.strip()}
    first_line = lines.pop(min(lines)) if lines else ""
    is_quoted = first_line.startswith('"')  # as R writes every text
    header = list(map(_column_name, _cells(first_line, is_quoted, f"{path}, line 1")))
    names = [name for name in header if name]
    if not set(REQUIRED_COLUMNS) <= set(names) or len(set(names)) < len(names):
        raise InputError(f"{path}, line 1: the header must name {', '.join(REQUIRED_COLUMNS)} once each, with tabs")
    rows = []
    for number, line in lines.items():
        cells = [cell.strip(" ") for cell in _cells(line, is_quoted, f"{path}, line {number}")]
        if any(cells[len(header) :]):
            raise InputError(f"{path}, line {number}: {len(cells)} fields where the header has {len(header)}")
        rows.append(cells[: len(header)] + [""] * (len(header) - len(cells)))
    if not is_quoted:
        _refuse_quoting(path, dict(zip(lines, rows, strict=True)))
    return pd.DataFrame(rows, columns=header), list(lines)


def _read_tokens(path: Path) -> tuple[pd.DataFrame, list[int] | None]:
    if path.suffix == ".tsv":
        return _read_tsv_tokens(path)
    try:
        return pd.read_parquet(path), None
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file ({error})") from error


def _read_list(path: Path) -> list[str]:
    """Read one entry a line, without the blank lines that editors leave at the end."""
    lines = [line.strip(" \t") for line in read_lines(path)]
    while lines and not lines[-1]:
        lines.pop()
    return lines


def _read_words(folder: Path) -> Sentences | None:
    return dict(enumerate(map(str.split, _read_list(folder / WORDS)))) if lists_its_words(folder) else None


def read_tokens(folder: Path) -> Bundle:
    """Return a bundle with only its tokens, words and meta.json. Its states have no columns."""
    (table, lines), words, meta = _read_tokens(token_table(folder)), _read_words(folder), read_meta(folder)
    tokens = check_tokens(table, str(token_table(folder)), lines, words)
    if unused := notes_on_columns(table):
        meta["notes"] = [*(meta["notes"] if isinstance(meta.get("notes"), list) else []), *unused]
    states = np.empty((len(tokens), 0), np.float32)
    return Bundle(states, tokens, meta=meta, words=words, language=str(meta.get("language") or ""))


def read_without_states(folder: Path) -> Bundle:
    """Return all that the metrics know of the text."""
    bundle = read_tokens(folder)
    embeddings, vocab, tree_file = folder / "embeddings.npy", folder / "vocab.txt", folder / "trees.ptb"
    if embeddings.exists() and vocab.exists():
        bundle.embeddings, bundle.vocab = map_array(embeddings), _read_list(vocab)
    if tree_file.exists():
        bundle.trees = list(check_trees(bundle, trees.read(tree_file), str(tree_file)))
    return bundle


def read_bundle(folder: Path, text: Bundle | None = None) -> Bundle:
    """The whole bundle, validated. That takes one pass over the states. `text` is what it shares with another layer."""
    bundle = replace(text, meta=read_meta(folder)) if text else read_without_states(folder)
    bundle.states = map_array(folder / STATES)
    files = {"states": STATES, "embeddings": "embeddings.npy", "vocab": "vocab.txt", "meta": "meta.json"}
    origins = {name: str(folder / file) for name, file in files.items()} | {"tokens": str(token_table(folder))}
    check_arrays(bundle, origins)
    return bundle
