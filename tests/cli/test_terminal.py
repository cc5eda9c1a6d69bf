"""`nmt-neighbors run` in a terminal, and in a pipe."""

import contextlib
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
import toy
import yaml

from nmt_neighbors.train import progress
from nmt_neighbors.train.store import Goal

COMMAND = [Path(sys.executable).with_name("nmt-neighbors"), "run", "--cores", "2"]


def in_a_terminal(folder, *options):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen([*COMMAND, *options], cwd=folder, env=environment, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        chunks = []
        with contextlib.suppress(OSError):  # which is how a terminal says that it has been closed
            while chunk := os.read(ours, 65536):
                chunks.append(chunk)
    os.close(ours)
    return process.returncode, re.sub(r"\x1b\[[\d;?]*\w", "", b"".join(chunks).decode())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("terminal")
    config = toy.config(folder, systems=["lstm"], directions=["en-de"]) | {"annotation": {"en": {"parser": "none"}}}
    config["systems"]["lstm"]["training"] |= {"max_updates": 700, "validate_every": 700}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return folder


def test_a_dry_run_and_a_pipe_get_snakemakes_own_log(folder):
    assert "rule train:" in in_a_terminal(folder, "--dry-run")[1]
    piped = subprocess.run([*COMMAND, "--", "corpus"], cwd=folder, capture_output=True, text=True, check=True)
    assert "rule split_corpus:" in piped.stderr


def test_a_run_shows_its_progress_and_ends_with_the_findings(folder):
    status, shown = in_a_terminal(folder)
    assert status == 0 and "jobid" not in shown and "has no parser" in shown
    assert re.search(r"\d+ of \d+ steps done", shown) and re.search(
        r"lstm en-de 1: update \d+ of 700, about .* left", shown
    )
    ending = shown[shown.index("steps are done") :]
    assert (
        "related in meaning" in ending
        and "results/tiny/report.html" in ending
        and "results/tiny/explorer.html" in ending
    )
    assert "Nothing to be done" in in_a_terminal(folder)[1]


@pytest.mark.parametrize("setting, message", [("{k: 0}", "neighbors.k"), ("{min_count: 99}", "there are no queries")])
def test_an_error_is_shown_as_it_is(folder, setting, message):
    status, shown = in_a_terminal(folder, "--config", f"neighbors={setting}")
    assert status == 1 and message in shown


def test_a_training_with_patience_says_when_it_could_stop_at_the_earliest():
    history = [{"update": 100 * step, "valid_loss": loss} for step, loss in enumerate([3, 2, 2.5], 1)]
    assert progress._end(Goal(100, patience=4), history) == (600, True)
    assert progress._end(Goal(100, max_updates=500, patience=4), history) == (500, False)
    assert progress._end(Goal(100, patience=4, min_improvement=2), history) == (500, True)
