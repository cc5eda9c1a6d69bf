"""Records of what each output of the workflow was made from.

They lie among the results, in `records/`, so they go wherever the results are copied.
"""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from nmt_neighbors.files import atomic, unlisted
from nmt_neighbors.files.checksums import Checksums, FileState, Snapshot, checksum_of
from nmt_neighbors.files.versions import RECORD_VERSION, check_version

FOLDER = "records"
Recipe = dict[str, Any]  # a job's version or code, its settings, and the checksums of the user's files that it reads


@dataclass(frozen=True)
class Record:
    job: str
    wildcards: dict[str, str]
    recipe: Recipe
    inputs: dict[str, str]  # the checksum of each output of another job that it read
    files: Snapshot  # of the output, as the job left it


class Records:
    """The records of one folder of results. An output is named by its path within that folder."""

    def __init__(self, folder: Path, checksums: Checksums | None = None) -> None:
        self.folder = folder
        self._checksums = checksums or Checksums()

    def names_of(self, paths: list[str]) -> list[str]:
        """Return the names of the paths that lie among the results, as downloads do not."""
        inside = (path for path in map(Path, paths) if path.is_relative_to(self.folder))
        return [str(path.relative_to(self.folder)) for path in inside]

    def _path(self, output: str) -> Path:
        return self.folder / FOLDER / f"{output}.json"

    def exists(self, output: str) -> bool:
        return (self.folder / output).exists()

    def read(self, output: str) -> Record | None:
        """A damaged record counts as none, so that its output is made again."""
        try:
            stored = json.loads(self._path(output).read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        check_version(self._path(output), stored.pop("format_version", None), RECORD_VERSION)
        files = {name: FileState(*state) for name, state in stored.pop("files").items()}
        return Record(**stored, files=files)

    def snapshot(self, output: str) -> Snapshot:
        """Return the output's present state. One that was deleted to free space counts as what it was."""
        record = self.read(output)
        recorded = record.files if record else {}
        return self._checksums.snapshot(self.folder / output, recorded) if self.exists(output) else recorded

    def checksums(self, outputs: list[str]) -> dict[str, str]:
        return {output: checksum_of(self.snapshot(output)) for output in outputs}

    def _write(self, output: str, record: Record) -> None:
        atomic.write_json(self._path(output), {"format_version": RECORD_VERSION, **asdict(record)})

    def add(self, output: str, job: str, wildcards: dict[str, str], recipe: Recipe, inputs: dict[str, str]) -> None:
        """Record the output as it is now."""
        self._write(output, Record(job, wildcards, recipe, inputs, self.snapshot(output)))

    def vouch_for(self, output: str, job: str, wildcards: dict[str, str], recipe: Recipe) -> None:
        """Record that the output counts as made with this recipe. Which of its files we wrote stays as it was."""
        if record := self.read(output):
            self._write(output, replace(record, job=job, wildcards=wildcards, recipe=recipe))
        else:
            files = {name: state for name, state in self.snapshot(output).items() if unlisted.is_in_output(name)}
            self._write(output, Record(job, wildcards, recipe, {}, files))

    def jobs_behind(self, outputs: list[str]) -> set[tuple[str, str]]:
        """Return the script and the wildcards of each job that these outputs came from, however indirectly."""
        jobs, waiting, seen = set(), list(outputs), set(outputs)
        while waiting:
            if record := self.read(waiting.pop()):
                jobs.add((record.job, " ".join(record.wildcards.values())))
                waiting += record.inputs.keys() - seen
                seen |= record.inputs.keys()
        return jobs

    def remove(self, output: str) -> None:
        self._path(output).unlink(missing_ok=True)

    def remade_since(self, output: str) -> list[str]:
        """The output's inputs that have been made again, with another content. Only the records are read."""
        record = self.read(output)
        remade = []
        for name, checksum in record.inputs.items() if record else ():
            newest = self.read(name)
            if newest and checksum_of(newest.files) != checksum:
                remade.append(name)
        return remade
