"""A digest of the code that a script runs."""

import ast
import functools
from pathlib import Path

from nmt_neighbors import __version__
from nmt_neighbors.files import digest
from nmt_neighbors.files.locations import PACKAGE, WORKFLOW


def _file(module: str) -> Path | None:
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    return next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)


def _is_library(module: str) -> bool:
    """Return whether a module counts. Those that only start a job do not."""
    return module.startswith("nmt_neighbors.") and not module.startswith("nmt_neighbors.workflow")


@functools.cache
def _inspect(path: Path) -> tuple[str, frozenset[Path]]:
    """A digest that ignores comments, docstrings and layout, and the library's files that this one imports."""
    tree = ast.parse(path.read_bytes())
    modules = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            modules |= {str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    imported = map(_file, filter(_is_library, modules))
    templates = [digest.of_file(template) for template in sorted(path.parent.glob(f"{path.stem}.*.j2"))]
    return digest.of_value([ast.dump(tree), templates]), frozenset(filter(None, imported))


@functools.cache
def of_script(name: str) -> str:
    """Return a digest of the script, of all that it imports, and of the release, which signatures name."""
    digests: dict[Path, str] = {}
    waiting = [WORKFLOW / "workflow" / "scripts" / f"{name}.py"]
    while waiting:
        if (path := waiting.pop()) not in digests:
            digests[path], imported = _inspect(path)
            waiting += imported
    return digest.of_value([__version__, *sorted(digests.values())])[:16]
