"""Write report.html, with its tables and figures."""

import shutil
from pathlib import Path
from typing import Any

from nmt_neighbors.analysis import layout
from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.download.assets import what_arrived
from nmt_neighbors.files import atomic, ownership
from nmt_neighbors.files.records import Records
from nmt_neighbors.identity import Run
from nmt_neighbors.report import background, page
from nmt_neighbors.workflow.call import Call


def run(
    call: Call,
    models: list[Run],
    config: dict[str, Any],
    checksums: dict[str, str],
    unpinned: dict[str, str],
    notes: list[str],
) -> None:
    records = Records(call.folder)
    jobs = records.jobs_behind(records.names_of([str(path) for paths in call.inputs.values() for path in paths]))
    beside_the_analysis = background.read(
        config,
        checksums | {name: what_arrived(Path(folder)) for name, folder in unpinned.items()},
        scores=call.inputs["scores"],
        models=dict(zip(models, call.inputs["models"], strict=True)),
        counts=call.inputs["counts"],
        accuracy=call.inputs["accuracy"],
        usage=background.usage_of(jobs, call.folder / "logs"),
        notes=notes,
    )
    analysis, exports = Analysis(call.folder), call.output("exports")
    with atomic.replacing(exports, folder=True) as scratch:
        page.write(analysis, beside_the_analysis, scratch)
    # Snakemake deletes a folder whole, so tables/ and figures/, where users add files, are copies and no outputs.
    with ownership.locked(call.folder), ownership.OutFolder(call.folder).replacing("report") as scratch:
        shutil.copytree(exports, scratch, ignore=shutil.ignore_patterns("report.html"), dirs_exist_ok=True)
    (exports / "report.html").rename(call.output("page"))
    # With the last suite or `across` gone, no job writes their tables, which would pass for some of these results.
    gone = ["contrastive.tsv"] * (not call.inputs["accuracy"]) + layout.ACROSS_TABLES * (not analysis.index.across)
    for name in gone:
        if (record := records.read(name)) and ownership.is_replaceable(call.folder / name, record.files["."]):
            (call.folder / name).unlink()
