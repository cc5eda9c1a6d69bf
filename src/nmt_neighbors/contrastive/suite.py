"""A suite, in the JSON form that LingEval97, ContraWSD and MuCoW share, and its files."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nmt_neighbors.errors import InputError
from nmt_neighbors.files import atomic
from nmt_neighbors.files.text import open_bytes

Entry = dict[str, Any]
AGREEMENT, WORD_SENSE = "subj_verb_agreement", "word_sense"


def is_about_senses(entries: list[Entry]) -> bool:
    return "ambig word" in entries[0]


def targets(entry: Entry) -> list[str]:
    """Return the reference and its variants, in the order of a score file."""
    return [entry["reference"], *(error["contrastive"] for error in entry["errors"])]


def line_count(entries: list[Entry]) -> int:
    return sum(1 + len(entry["errors"]) for entry in entries)


def sense_frequency(entry: Entry) -> str | None:
    """Return ContraWSD's "a/b", which stands under a key that names the corpus."""
    return next((value for key, value in entry.items() if key.startswith("frequency of sense/ambig word")), None)


def _faults(entry: Any, senses: bool) -> Iterator[str]:
    if not isinstance(entry, dict):
        yield "it is not an object"
        return
    for key in ("source", "reference", *(("ambig word", "sense") if senses else ())):
        if not isinstance(entry.get(key), str):
            yield f"`{key}` must be text"
    if (frequency := sense_frequency(entry)) is not None and not re.fullmatch(r"\s*\d+\s*(/.*)?", str(frequency)):
        yield f"the sense's frequency must read like 12/345, not {frequency!r}"
    if not isinstance(entry.get("errors"), list):
        yield "`errors` must be a list"
        return
    for number, error in enumerate(entry["errors"], 1):
        if not isinstance(error, dict) or not isinstance(error.get("contrastive"), str):
            yield f"error {number} must have the text `contrastive`"
            continue
        for key in ("distance", "frequency"):
            if error.get(key) is not None and not re.fullmatch(r"\d+(\.0)?", str(error[key])):
                yield f"`{key}` of error {number} must be a whole number from 0, not {error[key]!r}"


def read(path: Path) -> list[Entry]:
    """Read a plain or compressed suite, as a whole, since it is often on one line."""
    with open_bytes(path) as stream:
        content = stream.read()
    try:
        entries = json.loads(content, strict=False)
        json.dumps(entries, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not a suite in JSON ({error.msg})") from error
    except (UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is not a suite in JSON, saved as UTF-8 ({error})") from error
    if not isinstance(entries, list) or not entries:
        raise InputError(f"{path} must hold a list of entries, each with `source`, `reference` and `errors`")
    senses = isinstance(entries[0], dict) and is_about_senses(entries)
    for number, entry in enumerate(entries, 1):
        for fault in _faults(entry, senses):
            raise InputError(f"{path}, entry {number} (from 1): {fault}")
    if not senses and not any(entry["errors"] for entry in entries):
        raise InputError(f"{path} has no contrastive translation: every `errors` is empty")
    return entries


def write(entries: list[Entry], folder: Path) -> None:
    """Write suite.json, and its lines as any toolkit's scorer takes them."""
    atomic.write_json(folder / "suite.json", entries)
    lines = [(entry["source"], target) for entry in entries for target in targets(entry)]
    for name, side in zip(("source.txt", "target.txt"), zip(*lines, strict=True), strict=True):
        atomic.write_text(folder / name, "".join(" ".join(line.split()) + "\n" for line in side))
