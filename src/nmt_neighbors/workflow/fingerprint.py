"""Digests of library code and of users' files, so that content decides what reruns, and never a timestamp."""

import ast
import contextlib
import functools
import json
from pathlib import Path

from nmt_neighbors import atomic, digest
from nmt_neighbors.locations import PACKAGE


def _file(module: str) -> Path | None:
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    return next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)


@functools.cache
def _inspect(path: Path) -> tuple[str, frozenset[Path]]:
    """A digest that ignores comments, docstrings and layout, and the package's files that this one imports."""
    tree, names = ast.parse(path.read_bytes()), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}.{alias.name}" for alias in node.names} | {str(node.module)}
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    files = (_file(name) for name in names if name.startswith("nmt_neighbors."))
    templates = [digest.of_file(template) for template in sorted(path.parent.glob(f"{path.stem}.*.j2"))]
    return digest.of_value([ast.dump(tree), templates]), frozenset(filter(None, files))


@functools.cache
def of_code(job: str) -> str:
    """Covers a job's module and everything in the package that it imports, however indirectly."""
    found: dict[Path, str] = {}
    waiting = [PACKAGE / "jobs" / f"{job}.py"]
    while waiting:
        if (path := waiting.pop()) not in found:
            found[path], imported = _inspect(path)
            waiting += imported
    return digest.of_value(sorted(found.values()))[:16]


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.exists() else []
    found = (file for file in path.rglob("*") if file.is_file())
    return sorted(file for file in found if not any(part.startswith(".") for part in file.relative_to(path).parts))


class Contents:
    """Checksums of files and folders. A file is read again only when its size or times have changed."""

    def __init__(self, memory: Path, remember: bool) -> None:
        self._memory, self._remember = memory, remember
        self._known: dict[str, list[str]] = {}
        with contextlib.suppress(OSError, ValueError):
            self._known = json.loads(memory.read_bytes())

    def _of_file(self, path: Path) -> str:
        status = path.stat()
        name, stamp = str(path.absolute()), f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if self._known.get(name, [""])[0] != stamp:
            self._known[name] = [stamp, digest.of_file(path)]
            if self._remember:
                with contextlib.suppress(OSError):
                    atomic.write_json(self._memory, self._known)
        return self._known[name][1]

    def of(self, path: Path) -> str:
        if path.is_file():
            return self._of_file(path)
        return digest.of_value({str(file.relative_to(path)): self._of_file(file) for file in files_in(path)})
