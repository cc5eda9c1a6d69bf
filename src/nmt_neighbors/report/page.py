"""Writing report.html, with its tables as TSV and LaTeX and its figures as PDF and PNG."""

from pathlib import Path
from typing import Any

import jinja2
import yaml

from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.files import atomic
from nmt_neighbors.files.locations import FINDINGS
from nmt_neighbors.report import cells, comparisons, findings, items, opening, provenance, queries
from nmt_neighbors.report.background import Background
from nmt_neighbors.report.contents import CHAPTERS, FILES_ONLY, LAYERS, QUERIES, SYSTEMS
from nmt_neighbors.report.study import Study

_ITEMS = [SYSTEMS, QUERIES, LAYERS, *(item for chapter in CHAPTERS.values() for item in chapter), *FILES_ONLY]
_FORMS = ("tables/{}.tsv", "tables/{}.tex", "figures/{}.png", "figures/{}.pdf")
EXPORTS = [FINDINGS, *(form.format(item.file) for item in _ITEMS for form in _FORMS)]  # the names that it may write


def write(analysis: Analysis, background: Background, folder: Path) -> None:
    """Write report.html, tables/ and figures/ into an empty folder."""
    study = Study(analysis, background)
    written = {item.file: (item, items.write(item, study, folder)) for item in _ITEMS}
    claims = comparisons.by_claim(study)
    if not claims:  # their table is written all the same, and says what each would need
        del written["claims"]
    shown: dict[str, Any] = {file: item._asdict() | parts for file, (item, parts) in written.items() if parts}
    chapters = {title: [shown[item.file] for item in own if item.file in shown] for title, own in CHAPTERS.items()}
    stated = findings.of(study)
    atomic.write_text(folder / FINDINGS, findings.as_text(study, stated))

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.globals |= {"cells": cells}
    page = environment.get_template("page.html.j2").render(
        study=study,
        texts=opening.texts(study),
        makeup=queries.sentences(study),
        findings=stated,
        shown=shown,
        chapters={title: own for title, own in chapters.items() if own},
        claims=claims,
        provenance=provenance.tables(study),
        references=provenance.references(study),
        config=provenance.without_passwords(yaml.safe_dump(background.config, sort_keys=False, allow_unicode=True)),
    )
    atomic.write_text(folder / "report.html", page)
