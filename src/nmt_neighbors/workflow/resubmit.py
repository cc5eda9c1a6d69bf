"""Resubmitting a training for as long as it advances."""

from dataclasses import dataclass
from pathlib import Path

RETRIES = 10_000  # for Snakemake, which has only a fixed number. `Attempts` stops a training long before
_LONGEST_GAP = 900  # seconds between checkpoints


def checkpoint_seconds(runtime: int) -> float:
    """Return a gap that allows several checkpoints within a job's time limit, which is in minutes, or 0 for none."""
    return min(_LONGEST_GAP, runtime * 60 / 6) or _LONGEST_GAP


def heartbeat(log: Path) -> Path:
    """Return the file that a training rewrites at each checkpoint."""
    return log.with_suffix(".checkpoint")


@dataclass
class Attempts:
    """The failed attempts of one training."""

    log: Path
    failed: int = 0
    advancing: int = 0  # those that wrote a new checkpoint
    stalled: int = 0  # the others since the last of those
    checkpoint: str | None = None  # the newest; None before the first attempt

    def note_start(self, attempt: int) -> None:
        """Count the attempt before this one. Calling it again for the same attempt changes nothing."""
        latest = heartbeat(self.log).read_text() if heartbeat(self.log).exists() else ""
        if self.checkpoint is None:
            self.checkpoint, self.failed = latest, attempt - 1
        elif attempt - 1 > self.failed:
            has_advanced = latest not in ("", self.checkpoint)
            self.failed, self.checkpoint = attempt - 1, latest or self.checkpoint
            self.advancing += has_advanced
            self.stalled = 0 if has_advanced else self.stalled + 1
