"""The package's layers, as docs/development.md lists them."""

import ast
import re
from importlib.util import resolve_name

from project import ROOT

from nmt_neighbors.workflow.jobs import JOBS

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


def test_only_one_file_imports_snakemake():
    files = [path for path in PACKAGE.rglob("*.py") if any(name.startswith("snakemake") for name in imported_by(path))]
    assert files == [PACKAGE / "workflow/internals.py"]


def test_every_job_has_its_script_and_a_rule_that_runs_it():
    rules = "".join(path.read_text() for path in (ROOT / "rules").glob("*.smk"))
    launched = set(re.findall(r"plan\.launch\((\w+)\),\s+shell:\s+\S+ workflow/scripts/(\w+)\.py", rules))
    assert launched == {(kind.__name__, script) for script, kind in JOBS.items()}
    assert {path.stem for path in (ROOT / "workflow/scripts").glob("*.py")} == set(JOBS)
