"""How far a running training is, in a small file beside its log, for the terminal to show."""

import contextlib
import json
import math
import time
from pathlib import Path
from typing import NamedTuple

from nmt_neighbors.files import atomic
from nmt_neighbors.train.store import Goal, History

_SECONDS_BETWEEN = 3


class Progress(NamedTuple):
    update: int
    end: int  # the update at which it stops, unless the validation loss falls again
    may_go_on: bool
    seconds_left: float


def file_beside(log: Path) -> Path:
    return log.with_suffix(".progress")


def read(path: Path) -> Progress | None:
    with contextlib.suppress(OSError, ValueError):
        return Progress(*json.loads(path.read_bytes()))
    return None


def _end(goal: Goal, history: History) -> tuple[int, bool]:
    limit = math.inf if goal.max_updates is None else goal.max_updates
    if goal.patience is None:
        return int(limit), False
    earliest = goal.last_improvement(history) + goal.patience * goal.validate_every
    return int(min(earliest, limit)), earliest < limit


class Reporter:
    def __init__(self, path: Path, goal: Goal, first_update: int) -> None:
        self._path, self._goal, self._first_update = path, goal, first_update
        self._started = self._written = time.monotonic()

    def after(self, update: int, history: History) -> None:
        if (now := time.monotonic()) - self._written > _SECONDS_BETWEEN:
            end, may_go_on = _end(self._goal, history)
            seconds_left = max(0, end - update) * (now - self._started) / (update - self._first_update)
            with contextlib.suppress(OSError):  # no reason to stop a training
                atomic.write_text(self._path, json.dumps(Progress(update, end, may_go_on, seconds_left)))
            self._written = now
