"""The package's layers, as docs/development.md lists them."""

import ast
import graphlib
import re
from importlib.util import resolve_name

from project import ROOT

PACKAGE = ROOT / "src/nmt_neighbors"


def layers():
    """Each module's or subpackage's place in the list, from the top."""
    section = (ROOT / "docs/development.md").read_text().split("## Layers")[1].split("\n## ")[0]
    rows = [line.split("|")[2] for line in section.splitlines() if re.match(r"\| \d+ ", line)]
    return {name: place for place, row in enumerate(rows) for name in re.findall(r"`(\w+)(?:/|\.py)`", row)}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = ".".join(path.relative_to(ROOT).parent.parts).removeprefix("src.")
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_the_list_is_complete():
    present = {path.stem for path in PACKAGE.iterdir() if path.suffix == ".py" or (path / "__init__.py").exists()}
    assert set(layers()) == present - {"__init__"}


def test_no_import_points_up_the_list():
    place = layers()
    upwards = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        names = [name.split(".")[1] for name in imported_by(path) if name.startswith("nmt_neighbors.")]
        upwards += [(path, name) for name in names if name != "__version__" and place[name] < place[own]]
    assert not upwards


def test_no_modules_import_each_other_in_a_circle():
    modules = {".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
    imports = {
        name: {
            module
            for target in imported_by(path)
            for module in (target, target.rpartition(".")[0])
            if module in modules
        }
        for name, path in modules.items()
    }
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(modules)


def test_only_snakemakes_documented_names_are_imported():
    files = [*(ROOT / "src").rglob("*.py"), *(ROOT / "workflow").rglob("*.py")]
    used = {name for path in files for name in imported_by(path) if name.startswith("snakemake")}
    assert used <= {"snakemake.io.ancient", "snakemake_interface_logger_plugins.base.LogHandlerBase"}
