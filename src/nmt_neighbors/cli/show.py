"""The subcommand `show`."""

import json
import os
import sys
from argparse import Namespace
from typing import Any

import pandas as pd

from nmt_neighbors import formats
from nmt_neighbors.errors import InputError, suggestion
from nmt_neighbors.explore import terminal
from nmt_neighbors.search.problem import VIEWS
from nmt_neighbors.stored import StoredRun
from nmt_neighbors.text import clean


def _choose(runs: list[StoredRun], arguments: Namespace) -> list[StoredRun]:
    """One seed of each system and direction that is asked for."""
    asked: dict[str, list[Any]] = {"system": arguments.system, "direction": [arguments.direction]}
    for key, values in (asked | {"seed": [arguments.seed]}).items():
        known = {str(run.identity[key]) for run in runs}
        if wanted := [str(value) for value in values if value is not None]:
            for value in set(wanted) - known:
                raise InputError(f"--{key} {value} is not among these results; {suggestion(value, known)}")
            runs = [run for run in runs if str(run.identity[key]) in wanted or run.identity[key] is None]
    first: dict[tuple[str, str], StoredRun] = {}
    for run in runs:
        if not run.layers:
            raise InputError(f"{run.folder / run.bundles} is gone: run the workflow again")
        first.setdefault((run.identity["system"], run.identity["direction"]), run)
    return list(first.values())


def _occurrences(runs: list[StoredRun], word: str, line: int | None) -> tuple[str, pd.DataFrame]:
    """In the first direction whose text has the word."""
    for run in runs:
        tokens = run.bundle(run.layers[-1]).tokens
        found = tokens[tokens["word"].str.lower() == clean(word).lower()].drop_duplicates(["sentence", "word_index"])
        if len(found := found if line is None else found[found["sentence"] == line - 1]):
            return run.identity["direction"], found
    raise InputError(f"'{word}' is not a word of {'the analysed text' if line is None else f'line {line}'}")


def show(arguments: Namespace) -> None:
    path = arguments.results / "runs.json"
    if not path.is_file():
        raise InputError(f"{arguments.results} has no runs.json: name the folder of a finished run, results/<name>")
    index = json.loads(path.read_bytes())
    formats.check_version(path, index["format_version"], formats.TABLE_VERSION)
    runs = _choose([StoredRun(arguments.results, **run) for run in index["runs"]], arguments)
    direction, found = _occurrences(runs, arguments.word, arguments.line)
    if not 1 <= arguments.occurrence <= len(found):
        raise InputError(f"--occurrence must be from 1 to {len(found)}")
    runs = [run for run in runs if run.identity["direction"] == direction][: len(arguments.system) or 2]
    for run in runs:
        if arguments.layer not in (None, *run.layers):
            raise InputError(f"{run.identity['system']} has the layers {run.layers}, not {arguments.layer}")
    sentence, word = found[["sentence", "word_index"]].iloc[arguments.occurrence - 1]
    views = [arguments.view] if arguments.view else list(VIEWS)
    try:
        print(f"Occurrence {arguments.occurrence} of {len(found)}; --occurrence or --line chooses another.")
        for run in runs:
            layer = run.layers[-1] if arguments.layer is None else arguments.layer
            print(*terminal.lines(run, layer, views, index["k"], sentence, word), sep="\n", flush=True)
    except BrokenPipeError:  # a pager was closed
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
