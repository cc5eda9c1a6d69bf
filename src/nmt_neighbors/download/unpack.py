"""Taking chosen files out of archives. Links are never followed, and members never choose their own place."""

import bz2
import io
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import zstandard

from nmt_neighbors.errors import InputError


class Stretch(NamedTuple):
    """Some whole members of a .tar.bz2, and the bzip2 blocks that hold them."""

    first_bit: int  # in the archive; blocks do not start on a byte
    end_bit: int
    skipped: int  # bytes of those blocks before the first member
    length: int


def _read(archive: Path, stretch: Stretch) -> bytes:
    with archive.open("rb") as stream:
        stream.seek(stretch.first_bit // 8)
        raw = stream.read((stretch.end_bit - stretch.first_bit) // 8 + 16)  # the decoder looks a little ahead
    shifted = int.from_bytes(raw) << stretch.first_bit % 8
    decoder = bz2.BZ2Decompressor()
    content = decoder.decompress(b"BZh9" + shifted.to_bytes(len(raw) + 1)[1:], stretch.skipped + stretch.length)
    return content[stretch.skipped :]


@contextmanager
def _open(archive: Path, stretches: list[Stretch] | None) -> Iterator[tarfile.TarFile]:
    if stretches:
        with tarfile.open(fileobj=io.BytesIO(b"".join(_read(archive, each) for each in stretches)), mode="r:") as tar:
            yield tar
        return
    if archive.suffix != ".conda":
        with tarfile.open(archive, "r:*") as tar:
            yield tar
        return
    with zipfile.ZipFile(archive) as outer:
        payload = next(name for name in outer.namelist() if name.startswith("pkg-"))
        stream = zstandard.ZstdDecompressor().stream_reader(outer.open(payload))
        with tarfile.open(fileobj=stream, mode="r|") as tar:
            yield tar


def unpack(
    archive: Path, folder: Path, place: Callable[[str], str | None], stretches: list[Stretch] | None = None
) -> None:
    """Copy each regular member to `folder / place(name)`, unless that is None. Only `stretches` are read, if given."""
    try:
        with _open(archive, stretches) as tar:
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
