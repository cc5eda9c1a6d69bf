"""Writing report.html, with its tables as TSV and LaTeX and its figures as PDF and PNG."""

import json
from pathlib import Path

import jinja2
import yaml

from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.files import atomic
from nmt_neighbors.files.locations import FINDINGS
from nmt_neighbors.report import (
    cells,
    changes,
    comparisons,
    contents,
    findings,
    fonts,
    items,
    opening,
    provenance,
    queries,
)
from nmt_neighbors.report.background import Background
from nmt_neighbors.report.study import Study

_FORMS = ("tables/{}.tsv", "tables/{}.tex", "figures/{}.png", "figures/{}.pdf")
_NAMES = [changes.FILES, *(item.file for item in contents.FIXED)]
EXPORTS = [FINDINGS, *(form.format(name) for name in _NAMES for form in _FORMS)]  # the names that it may write


def write(analysis: Analysis, background: Background, folder: Path) -> None:
    """Write report.html, tables/ and figures/ into an empty folder."""
    study = Study(analysis, background)
    chapters, files_only = contents.chapters(study), contents.files_only(study)
    families, lacking = fonts.for_text(json.dumps([study.systems, study.examples_by_text], ensure_ascii=False))
    everything = [*contents.OPENING, *(item for chapter in chapters.values() for item in chapter), *files_only]
    shown = {item.file: parts for item in everything if (parts := items.write(item, study, folder, families))}
    stated = findings.of(study)
    atomic.write_text(folder / FINDINGS, findings.as_text(study, stated))

    def present(some: list[items.Item]) -> list[dict[str, object]]:
        return [shown[item.file] for item in some if item.file in shown]

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.globals |= {"cells": cells}
    page = environment.get_template("page.html.j2").render(
        study=study,
        texts=opening.texts(study),
        makeup=queries.sentences(study),
        findings=stated,
        shown=shown,
        chapters={title: present(own) for title, own in chapters.items() if present(own)},
        files_only=present(files_only),
        lacks_a_font=bool(lacking),
        claims=comparisons.by_claim(study) if study.is_like_the_paper else [],
        provenance=provenance.tables(study),
        references=provenance.references(study),
        config=provenance.without_passwords(yaml.safe_dump(background.config, sort_keys=False, allow_unicode=True)),
    )
    atomic.write_text(folder / "report.html", page)
