"""Snakemake deletes a job's outputs before the job runs. Nothing of the user's, and no training, may go with them."""

from collections.abc import Iterator
from pathlib import Path

from nmt_neighbors.errors import InputError
from nmt_neighbors.files import ownership, unlisted
from nmt_neighbors.files.checksums import files_in
from nmt_neighbors.files.records import Records
from nmt_neighbors.train import restore
from nmt_neighbors.workflow.job import Values, paths_in


def _users_files(output: str, records: Records, has_run: bool) -> Iterator[Path]:
    """An output of format version 1, or of a job that was killed, has no record. Its files are known by name."""
    record = records.read(output)
    for file in files_in(records.folder / output):
        name = str(file.relative_to(records.folder / output))
        if record:
            is_ours = ownership.is_replaceable(file, record.files.get(name))
        else:
            is_ours = has_run and unlisted.is_in_output(name)
        if not is_ours:
            yield file


def require_replaceable(settings: Values, outputs: list[str], log: Path, records: Records) -> None:
    """Raise an error if running the job would delete a file of the user's."""
    for path in paths_in(settings):
        if any(path.resolve().is_relative_to((records.folder / output).resolve()) for output in outputs):
            raise InputError(f"{path} would be replaced by the job that reads it: copy it out of {records.folder}")
    names = [output for output in outputs if not output.startswith(".")]
    has_run = log.exists() or ("runs.json" in outputs and log.with_stem("explorer").exists())  # in format version 1
    ownership.refuse(file for output in names for file in _users_files(output, records, has_run))
    if "report.html" in outputs:
        from nmt_neighbors.report.page import EXPORTS  # which loads matplotlib

        ownership.OutFolder(records.folder).require_free("report", EXPORTS)


def keep_what_is_needed(outputs: list[str], records: Records, trains_afresh: bool) -> None:
    """Save what would be lost with the outputs: a model's only weights, and which exports an older report wrote."""
    for output in outputs:
        restore.put_back(records.folder / output, trains_afresh)
    if "report.html" in outputs and records.exists("report.html"):
        ownership.OutFolder(records.folder).save()
