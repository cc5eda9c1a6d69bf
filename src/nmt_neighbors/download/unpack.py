"""Taking chosen files out of archives. Links are never followed, and members never choose their own place."""

import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

import zstandard

from nmt_neighbors.errors import InputError


@contextmanager
def _open(archive: Path) -> Iterator[tarfile.TarFile]:
    if archive.suffix != ".conda":
        with tarfile.open(archive, "r|*") as tar:
            yield tar
        return
    with zipfile.ZipFile(archive) as outer:
        payload = next(name for name in outer.namelist() if name.startswith("pkg-"))
        stream = zstandard.ZstdDecompressor().stream_reader(outer.open(payload))
        with tarfile.open(fileobj=stream, mode="r|") as tar:
            yield tar


def unpack(archive: Path, folder: Path, place: Callable[[str], str | None]) -> None:
    """Copy each regular member to `folder / place(name)`, unless that is None."""
    try:
        with _open(archive) as tar:
            for member in tar:
                name = PurePosixPath(member.name)
                if name.is_absolute() or ".." in name.parts:
                    raise InputError(f"{archive} is refused: its member '{member.name}' points outside the archive")
                relative = place(str(name)) if member.isfile() else None
                if relative and (content := tar.extractfile(member)):
                    target = folder / relative
                    target.parent.mkdir(mode=0o755, parents=True, exist_ok=True)
                    with target.open("wb") as stream:
                        shutil.copyfileobj(content, stream, 1 << 20)
                    target.chmod(0o644)  # NLTK refuses data that the group can write
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise InputError(f"{archive} is not a readable archive: {error}") from error
