"""A bundle's file names and its meta.json: what can be known without reading the states or the tokens."""

import json
from pathlib import Path
from typing import Any

from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import read_lines
from nmt_neighbors.files.versions import BUNDLE_VERSION, check_version

STATES = "states.npy"
WORDS = "words.txt"  # since format version 2. In a bundle of version 1, a file of that name is the user's own
_TOKEN_TABLES = ("tokens.parquet", "tokens.tsv")
# The files that are the same in every layer of a model
TEXT_FILES = (*_TOKEN_TABLES, "embeddings.npy", "vocab.txt", "trees.ptb")


def token_table(folder: Path) -> Path:
    for name in _TOKEN_TABLES:
        if (folder / name).exists():
            return folder / name
    raise InputError(f"{folder} is not a bundle: it must be a folder with states.npy and tokens.parquet or tokens.tsv")


def read_meta(folder: Path) -> dict[str, Any]:
    path = folder / "meta.json"
    if not path.exists():
        return {}
    try:
        meta = json.loads("\n".join(read_lines(path)))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from error
    if not isinstance(meta, dict):
        raise InputError(f"{path} must hold a JSON object")
    check_version(path, meta.get("format_version", 1), BUNDLE_VERSION)
    return meta


def lists_its_words(folder: Path) -> bool:
    return read_meta(folder).get("format_version", 1) >= 2 and (folder / WORDS).exists()
