"""Whether a training that failed gets another attempt."""

from dataclasses import dataclass, field
from pathlib import Path


def heartbeat(log: str | Path) -> Path:
    """The file that a training rewrites at each checkpoint."""
    return Path(log).with_suffix(".checkpoint")


@dataclass
class Resubmissions:
    """An attempt that wrote a new checkpoint is free; `retries` others in a row are allowed."""

    _seen: dict[Path, tuple[int, int, str]] = field(default_factory=dict)  # attempt, stalls, heartbeat

    def allowed(self, log: str, attempt: int, retries: int) -> bool:
        path = heartbeat(log)
        judged, stalls, before = self._seen.get(path, (0, 0, ""))
        if attempt > judged:
            now = path.read_text() if path.exists() else ""
            stalls = 0 if now and now != before else stalls + 1
            self._seen[path] = attempt, stalls, now
        return stalls <= retries
