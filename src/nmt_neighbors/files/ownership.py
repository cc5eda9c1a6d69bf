"""Writing into a folder that may hold the user's own files: we replace or delete only what we wrote.

`written.json` lists what each command wrote there, with checksums. A file that has been edited since is the user's.
"""

import contextlib
import json
import os
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from nmt_neighbors.errors import InputError
from nmt_neighbors.files import atomic, unlisted
from nmt_neighbors.files.checksums import Checksums, FileState, files_in
from nmt_neighbors.files.versions import MANIFEST_VERSION, check_version

MANIFEST = "written.json"
_BINARY_READERS: dict[str, Callable[[Path], Any]] = {
    ".parquet": pq.read_schema,
    ".npy": lambda path: np.lib.format.open_memmap(path, "r"),
    ".pt": lambda path: zipfile.ZipFile(path).close(),
}


def is_damaged(file: Path) -> bool:
    """Return whether the file is empty, or is in a binary format and cannot be opened."""
    try:
        _BINARY_READERS.get(file.suffix, Path.stat)(file)
    except (ValueError, EOFError, zipfile.BadZipFile):
        return True
    return not file.stat().st_size


def is_as_written(file: Path, written: FileState) -> bool:
    return file.is_file() and Checksums().state(file, written).checksum == written.checksum


def is_replaceable(file: Path, written: FileState | None) -> bool:
    """Return whether replacing the file loses nothing of the user's. `written` is None unless we wrote it."""
    return written is not None and file.is_file() and (is_as_written(file, written) or is_damaged(file))


def refuse(in_the_way: Iterable[Path]) -> None:
    """Raise an error that names these files of the user's, if there are any."""
    if names := sorted(map(str, set(in_the_way))):
        listed = ", ".join(names[:10]) + f" and {len(names) - 10} more" * (len(names) > 10)
        raise InputError(
            f"these would be replaced, but nmt-neighbors did not write them, or they have changed since: {listed}. "
            "Move or delete them and run again, or write to another folder"
        )


def remove_empty_folders(folder: Path, top: Path) -> None:
    """Remove `folder` and its parents while they are empty, up to `top`, which stays."""
    with contextlib.suppress(OSError):
        while folder != top:
            folder.rmdir()
            folder = folder.parent


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep a second command out of the folder. If the folder is new and nothing gets written, it is removed."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out {folder} is a file: name a folder")
    existed, lock = folder.exists(), folder / ".nmt-neighbors.lock"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"another command is writing to {folder}: wait for it, or name another folder") from error
    with held:
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)
            if not existed:
                remove_empty_folders(folder, folder.parent)


class OutFolder:
    """The files that each writer (`analyze`, `report` or `contrastive`) has in one folder. Hold its lock to write."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files = self._read_manifest()

    def _read_manifest(self) -> dict[str, dict[str, FileState]]:
        path, stored = self.folder / MANIFEST, {}
        if path.exists():
            with contextlib.suppress(ValueError):
                stored = json.loads(path.read_bytes())
            if not isinstance(stored, dict) or not {"format_version", "files"} <= stored.keys():
                refuse([path])
            check_version(path, stored["format_version"], MANIFEST_VERSION)
        if stored.get("format_version") == MANIFEST_VERSION:
            return {by: {name: FileState(*state) for name, state in own.items()} for by, own in stored["files"].items()}
        earlier = unlisted.in_out_folder(self.folder, stored.get("files"))
        return {by: {name: Checksums().state(self.folder / name) for name in own} for by, own in earlier.items()}

    def save(self) -> None:
        atomic.write_json(self.folder / MANIFEST, {"format_version": MANIFEST_VERSION, "files": self._files})

    def _is_free(self, writer: str, name: str) -> bool:
        path = self.folder / name
        if any(parent.is_file() for parent in path.parents):
            return False
        return not os.path.lexists(path) or is_replaceable(path, self._files.get(writer, {}).get(name))

    def require_free(self, writer: str, patterns: Iterable[str]) -> None:
        """Stop if a file of the user's matches one of the glob patterns, or if they edited one of the writer's."""
        matching = (str(path.relative_to(self.folder)) for pattern in patterns for path in self.folder.glob(pattern))
        names = {*matching, *self._files.get(writer, {})}
        refuse(self.folder / name for name in names if not self._is_free(writer, name))

    def remove(self, writer: str) -> None:
        """Delete the writer's files, last written first, and leave those that the user has changed."""
        for name, written in reversed(self._files.pop(writer, {}).items()):
            path = self.folder / name
            if ".." not in Path(name).parts and not Path(name).is_absolute() and is_replaceable(path, written):
                path.unlink()
                remove_empty_folders(path.parent, self.folder)

    @contextlib.contextmanager
    def replacing(self, writer: str, last: str = "") -> Iterator[Path]:
        """Yield a scratch folder whose files replace the writer's. After a failure, the folder is as it was.

        The file `last` goes first and comes last, so that no reader meets half of the old files and half of the new.
        """
        scratch = self.folder / f".partial.{writer}"
        shutil.rmtree(scratch, ignore_errors=True)  # what a killed run left
        scratch.mkdir(parents=True)
        try:
            yield scratch
            names = sorted((str(path.relative_to(scratch)) for path in files_in(scratch)), key=last.__eq__)
            refuse(self.folder / name for name in names if not self._is_free(writer, name))
            states = {name: Checksums().state(scratch / name) for name in names}
            self.remove(writer)
            self._files[writer] = states
            self.save()  # before the files arrive, so that they count as ours even after a crash
            for name in names:
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(scratch / name, self.folder / name)
        finally:
            shutil.rmtree(scratch)
