"""A job's settings as an input file, so that Snakemake sees a changed setting with or without its own metadata.

The file is new while the outputs' records have other settings, and old once they have these. So a dry run with other
settings leaves nothing behind that would rerun a job, or hide a change. No job reads the file.
"""

import json
import os
import time
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from nmt_neighbors.files import digest
from nmt_neighbors.files.records import Recipe, Records
from nmt_neighbors.workflow import fingerprint
from nmt_neighbors.workflow.experiment import Experiment
from nmt_neighbors.workflow.job import Values, tracked_fields


def recipe_of(script: str, version: int | None, settings: Values, experiment: Experiment) -> Recipe:
    """Return all that decides the job's result beside its inputs: its version, and its settings as plain values."""

    def plain(value: Any) -> Any:
        if is_dataclass(value):
            return tracked_fields(value)
        if experiment.cache.asset_of(value):  # a download's name holds its version
            return str(value.relative_to(experiment.cache.folder))
        return f"{value.name} {experiment.checksums.of(value)}"

    plain_settings = json.loads(json.dumps(settings, default=plain))
    return {"script": script, "version": version or fingerprint.of_script(script), "settings": plain_settings}


def is_made_with(recipe: Recipe, output: str, records: Records) -> bool:
    """Return whether the output was made with this recipe from its present inputs, and has not lost any bytes."""
    record = records.read(output)
    if record is None or record.recipe != recipe or records.remade_since(output):
        return False
    if "/" not in output or not records.exists(output):  # no job reads the tables and pages at the top
        return True
    sizes = {records.folder / output / name: state.size for name, state in record.files.items()}
    return all(file.is_file() and file.stat().st_size == size for file, size in sizes.items())


def write(path: Path, recipe: Recipe, is_new: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Snakemake passes over a newer file if it has the checksum that it had before, so a new one holds the time.
    content = recipe | {"changed": time.time()} if is_new else recipe
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")
    if not is_new:
        os.utime(path, (1, 1))


def write_once(folder: Path, content: dict[str, Any]) -> Path:
    """Write JSON to a file that is named after its content, which no later call can therefore change."""
    text = json.dumps(to_jsonable_python(content))
    path = folder / f"{digest.of_value(text)[:20]}.json"
    if not path.exists() or path.stat().st_size != len(text):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return path
