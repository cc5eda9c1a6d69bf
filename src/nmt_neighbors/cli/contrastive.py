"""The subcommand `contrastive`."""

import sys
from argparse import Namespace
from pathlib import Path

from nmt_neighbors.contrastive import accuracy, aligned, suite
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import formats, ownership


def _read(paths: list[Path]) -> list[suite.Entry]:
    if len(paths) == 1 and paths[0].is_dir():
        paths = [paths[0] / "suite.json"] if (paths[0] / "suite.json").exists() else aligned.in_folder(paths[0])
    if len(paths) not in (1, 3):
        raise InputError("a suite is one JSON file, a folder, or three files: source, reference and contrastive")
    return suite.read(paths[0]) if len(paths) == 1 else aligned.pairs(paths[0], paths[1], paths[2])


def contrastive(arguments: Namespace) -> None:
    entries = _read(arguments.suite)
    scores = accuracy.read_scores(arguments.scores, entries)
    if arguments.higher_is_better is None and max(scores) <= 0 > min(scores):
        raise InputError(
            f"no score in {arguments.scores} is above zero. If they are log probabilities, pass --higher-is-better, "
            "and otherwise --lower-is-better"
        )
    for note in accuracy.caveats(entries, scores):
        if " tie " in note:
            print(f"Note: {note}", file=sys.stderr)
    table = accuracy.table(entries, [-score for score in scores] if arguments.higher_is_better else scores)
    with ownership.locked(arguments.out), ownership.OutFolder(arguments.out).replacing("contrastive") as scratch:
        formats.write_tsv(scratch / "accuracy.tsv", table)
    overall, unit = table.iloc[0], "entries" if suite.is_about_senses(entries) else "pairs"
    print(
        f"{overall['correct']} of {overall['total']} {unit} are right: {overall['accuracy']:.2%} "
        f"(95% interval {overall['ci_low']:.2%} to {overall['ci_high']:.2%}). Wrote {arguments.out / 'accuracy.tsv'}"
    )
