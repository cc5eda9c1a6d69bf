"""A run in a terminal: the steps that are done and each training's progress, from the events that Snakemake logs."""

import atexit
import logging
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Console
from rich.live import Live
from rich.text import Text

from nmt_neighbors.files.locations import FINDINGS, PROGRESS_VARIABLE
from nmt_neighbors.train import progress


def _since(start: float) -> str:
    return _duration(time.monotonic() - start)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class _Job(NamedTuple):
    rule: str
    wildcards: str
    log: Path
    started: float

    def status(self) -> str:
        name = f"{self.rule} {self.wildcards}".strip()
        if now := progress.read(progress.file_beside(self.log)):
            least = "at least " * now.may_go_on
            left = f"{least or 'about '}{_duration(now.seconds_left)} left"
            return f"{name}: update {now.update:,} of {least}{now.end:,}, {left}"
        has_a_bar = self.rule == "download" and self.log.exists()
        last_lines = self.log.read_text(errors="replace").splitlines()[-1:] if has_a_bar else []
        return " ".join([f"{name} ({_since(self.started)})", *last_lines])


class Progress:
    def __init__(self, format_record: Callable[[logging.LogRecord], str]) -> None:
        self._format, self._started = format_record, time.monotonic()
        self._running: dict[int, _Job] = {}  # by id
        self._done = self._total = 0
        self._last_message = ""
        self._results: Path | None = None
        self._live = Live(self, console=Console(highlight=False, soft_wrap=True), refresh_per_second=1, transient=True)
        os.environ[PROGRESS_VARIABLE] = "1"
        atexit.register(self._finish)

    def __rich__(self) -> Text:
        lines = [f"{self._done} of {self._total} steps done, after {_since(self._started)}"]
        lines += [f"  {job.status()}" for job in list(self._running.values())]
        return Text("\n".join(lines), no_wrap=True, overflow="ellipsis")

    def show(self, record: Any) -> None:
        event = getattr(record, "event", None)
        if record.levelno >= logging.WARNING:  # the run goes on until the other jobs end, which may take days
            self._running.pop(getattr(record, "jobid", -1), None)
            self._live.console.print(Text(self._format(record)))
        elif event == "run_info":
            self._total = record.stats["total"]
        elif event == "progress":
            self._done, self._total = record.done, record.total
        elif event == "job_info" and record.log:
            wildcards = " ".join(record.wildcards.values()).removesuffix(" pretrained")
            self._running[record.jobid] = job = _Job(record.rule_name, wildcards, Path(record.log[0]), time.monotonic())
            self._results = job.log.parents[1].absolute() if job.rule == "report" else self._results
            self._live.start()
        elif event == "job_finished" and (ended := self._running.pop(record.job_id, None)) and ended.rule == "train":
            self._live.console.print(Text(f"Trained {ended.wildcards} in {_since(ended.started)}."))
        elif event is None and not self._total:
            self._last_message = record.getMessage() if "Nothing" in record.getMessage() else self._last_message

    def _finish(self) -> None:
        self._live.stop()
        if not self._total:
            print(self._last_message)
        elif self._done == self._total:
            print(f"All {self._done} steps are done, after {_since(self._started)}.")
            if self._results:
                findings = (self._results / FINDINGS).read_text(encoding="utf-8").splitlines()
                print("", *(f"- {finding}" for finding in findings), "", sep="\n")
                print(f"The report:   {os.path.relpath(self._results / 'report.html')}")
                print(f"The explorer: {os.path.relpath(self._results / 'explorer.html')}")
