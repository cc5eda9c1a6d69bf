"""A job as its rule describes it: its script, its version, its settings, and the resources that it needs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

from nmt_neighbors.workflow.needs import Need

Values = dict[str, Any]  # by the names of the arguments of the script's function `run`


@dataclass(frozen=True)
class JobKind:
    """The arguments of `plan.jobs`. A function among them is called with a job's wildcards."""

    rule: str
    need: Need | Callable[[Any], Need]
    # A change in these reruns the job. A `Path` among them is a file outside the results, and counts by its content.
    settings: Values | Callable[[Any], Values] | None = None
    # A costly job, and any that comes before one, has a number: raise it when the job's result changes.
    # Without a number, the version is a digest of the code that the script runs.
    version: int | None = None
    untracked: Values | Callable[[Any], Values] | None = None  # what the script is told too, but changes no result
    script: str = ""  # in workflow/scripts/, if it is not named as the rule is


def tracked_fields(settings: Any) -> Values:
    """Return a dataclass's fields, less those that are None, so that a new optional setting reruns nothing."""
    values = {each.name: getattr(settings, each.name) for each in fields(settings) if each.compare}
    return {name: value for name, value in values.items() if value is not None}


def paths_in(settings: Any) -> Iterator[Path]:
    """Yield the files and folders that some settings name."""
    if isinstance(settings, Path):
        yield settings
    elif is_dataclass(settings):
        yield from paths_in(tracked_fields(settings))
    elif isinstance(settings, dict | list):
        for value in settings.values() if isinstance(settings, dict) else settings:
            yield from paths_in(value)
