"""A run in a terminal: the steps done and each training's progress, in the place of Snakemake's log."""

import re
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text

from nmt_neighbors.files.locations import FINDINGS
from nmt_neighbors.train import progress

# With any other option, such as --dry-run or --verbose, the user wants Snakemake's own output.
_PLAIN_OPTIONS = {
    *("--cores", "-c", "--jobs", "-j", "--local-cores", "--resources", "--snakefile", "--profile", "--"),
    *("--configfile", "--configfiles", "--config", "-C", "--rerun-incomplete", "--ri", "--keep-going", "-k"),
    *("--forcerun", "-R", "--forceall", "-F", "--until", "-U", "--retries", "-T"),
}
_TROUBLE = re.compile(r"Error|Traceback|\w+(Error|Exception)\b|Exiting because")


def suits(options: list[str]) -> bool:
    names = {re.sub(r"(?<=^-[cj])\w+$|=.*", "", option) for option in options if option.startswith("-")}
    return sys.stdout.isatty() and sys.stderr.isatty() and names <= _PLAIN_OPTIONS


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@dataclass
class _Job:
    rule: str
    log: Path | None = None
    wildcards: str = ""
    started: float = field(default_factory=time.monotonic)

    def __str__(self) -> str:
        return f"{self.rule} {self.wildcards}".strip()

    def status(self) -> str:
        now = progress.read(progress.file_beside(self.log)) if self.log else None
        if now is None:
            return f"{self} ({_duration(time.monotonic() - self.started)})"
        least = "at least " * now.may_go_on
        left = f"{least or 'about '}{_duration(now.seconds_left)} left"
        return f"{self}: update {now.update:,} of {least}{now.end:,}, {left}"


class _Watcher:
    """It reads Snakemake's log a line at a time."""

    def __init__(self, console: Console) -> None:
        self._console, self._started = console, time.monotonic()
        self._newest: _Job | None = None
        self._running: dict[str, _Job] = {}  # by id
        self._transfer = ""  # a download's own progress bar
        self.done = self.total = 0
        self.results: Path | None = None
        self.unshown: list[str] = []

    def _read_job(self, job: _Job, key: str, value: str) -> None:
        if key == "jobid":
            self._running[value] = job
        elif key == "log":
            job.log = Path(value)
        elif key == "wildcards":
            job.wildcards = " ".join(re.findall(r"=([^,]*)", value)).removesuffix(" pretrained")
        elif key in ("input", "output") and (match := re.search(r"(results/[^/]+)/report\.html", value)):
            self.results = Path(match[1])

    def read(self, line: str) -> None:
        if line.startswith(("Note:", "Warning:")):
            return self._console.print(Text(line))
        self.unshown.append(line)
        if match := re.fullmatch(r"(?:local)?rule (\w+):", line):
            self._newest = _Job(match[1])
        elif self._newest and (match := re.fullmatch(r" +(\w+): (.*)", line)):
            self._read_job(self._newest, *match.groups())
        elif match := re.match(r"Finished job(?:id:)? (\d+)", line):
            self.done, self._transfer = self.done + 1, ""
            if (job := self._running.pop(match[1], None)) and job.rule == "train":
                self._console.print(Text(f"Trained {job.wildcards} in {_duration(time.monotonic() - job.started)}."))
        elif match := re.fullmatch(r"total +(\d+)", line):
            self.total = int(match[1])
        elif "%|" in line:
            self._transfer = self.unshown.pop()
        elif line.startswith("Error"):  # the run goes on until the other jobs end, which may take days
            self._newest = None
            self._console.print(Text(line))

    def __rich__(self) -> Text:
        elapsed = _duration(time.monotonic() - self._started)
        lines = [f"{self.done} of {self.total} steps done, after {elapsed}" if self.total else "Planning ..."]
        lines += [f"  {job.status()}" for job in list(self._running.values())] + [self._transfer] * bool(self._transfer)
        return Text("\n".join(lines), no_wrap=True, overflow="ellipsis")

    def summary(self) -> str:
        lines = [f"All {self.done} steps are done, after {_duration(time.monotonic() - self._started)}."]
        if self.results and (self.results / FINDINGS).exists():
            findings = (self.results / FINDINGS).read_text(encoding="utf-8").splitlines()
            lines += ["", *(f"- {finding}" for finding in findings), ""]
            lines += [
                f"The report:   {self.results / 'report.html'}",
                f"The explorer: {self.results / 'explorer.html'}",
            ]
        return "\n".join(lines)

    def trouble(self) -> list[str]:
        """Snakemake's own words, from the first sign of it."""
        first = next((number for number, line in enumerate(self.unshown) if _TROUBLE.match(line)), None)
        return self.unshown if not self.done else self.unshown[-40:] if first is None else self.unshown[first:]


def run(command: list[str]) -> int:
    """Returns Snakemake's exit status."""
    console = Console(highlight=False, soft_wrap=True)
    watcher = _Watcher(console)
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, **output, text=True, errors="replace") as snakemake:  # type: ignore[call-overload]
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches Snakemake too, which stops its jobs
        signal.signal(signal.SIGTERM, lambda *_: snakemake.terminate())
        with Live(watcher, console=console, refresh_per_second=1, transient=True):
            for line in snakemake.stdout:
                watcher.read(line.rstrip())
    if snakemake.returncode or not watcher.done:
        print(*watcher.trouble(), sep="\n", file=sys.stderr)
    else:
        print(watcher.summary())
    return snakemake.returncode
