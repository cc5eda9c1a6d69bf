"""Checksums of files and folders, which are read again only when they may have changed."""

import contextlib
import json
from pathlib import Path
from typing import NamedTuple

from nmt_neighbors.blocks import each
from nmt_neighbors.files import atomic, digest


class FileState(NamedTuple):
    size: int
    modified: int  # nanoseconds
    checksum: str


Snapshot = dict[str, FileState]  # by a file's path within a folder; a lone file has the path "."


def files_in(path: Path) -> list[Path]:
    """A file itself, or a folder's files less the hidden ones, such as Snakemake's timestamp."""
    if not path.is_dir():
        return [path] if path.exists() else []
    files = (file for file in path.rglob("*") if file.is_file())
    return sorted(file for file in files if not any(part.startswith(".") for part in file.relative_to(path).parts))


def checksum_of(snapshot: Snapshot) -> str:
    if "." in snapshot:
        return snapshot["."].checksum
    return digest.of_value({name: state.checksum for name, state in snapshot.items()})


class Checksums:
    """A cache of checksums. The file `memory` keeps it between runs, and losing that costs only time."""

    def __init__(self, memory: Path | None = None) -> None:
        self._memory = memory
        self._remembered: dict[str, list[str]] = {}  # by absolute path: the file's size and times, and its checksum
        self._has_news = False
        if memory:
            with contextlib.suppress(OSError, ValueError):
                self._remembered = json.loads(memory.read_bytes())

    def state(self, file: Path, earlier: FileState | None = None) -> FileState:
        """Return the file's state. With the size and time of `earlier`, the file is not read again."""
        status = file.stat()
        if earlier and (earlier.size, earlier.modified) == (status.st_size, status.st_mtime_ns):
            return earlier
        name = str(file.absolute())
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        remembered_stamp, checksum = self._remembered.get(name, ["", ""])
        if remembered_stamp != stamp:
            checksum = digest.of_file(file)
            self._remembered[name] = [stamp, checksum]
            self._has_news = True
        return FileState(status.st_size, status.st_mtime_ns, checksum)

    def snapshot(self, path: Path, earlier: Snapshot | None = None) -> Snapshot:
        files = {str(file.relative_to(path)): file for file in files_in(path)}
        states = each(lambda name: self.state(files[name], (earlier or {}).get(name)), files)
        return dict(zip(files, states, strict=True))

    def of(self, path: Path) -> str:
        return checksum_of(self.snapshot(path))

    def save(self) -> None:
        if self._memory and self._has_news:
            with contextlib.suppress(OSError):
                atomic.write_json(self._memory, self._remembered)
            self._has_news = False
