"""Write report.html, with its tables and figures."""

import shutil
from pathlib import Path

from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.download.assets import what_arrived
from nmt_neighbors.files import atomic, ownership
from nmt_neighbors.report import background, page
from nmt_neighbors.workflow.call import Call
from nmt_neighbors.workflow.jobs.report import Report


def run(job: Report, call: Call) -> None:
    beside_the_analysis = background.read(
        job.config,
        job.checksums | {name: what_arrived(Path(folder)) for name, folder in job.unpinned.items()},
        scores=call.inputs["scores"],
        models=dict(zip(job.models, call.inputs["models"], strict=True)),
        counts=call.inputs["counts"],
        accuracy=call.inputs["accuracy"],
        logs=call.folder / "logs",
    )
    exports = call.output("exports")
    with atomic.replacing(exports, folder=True) as scratch:
        page.write(Analysis(call.folder), beside_the_analysis, scratch)
    # Snakemake deletes a folder whole, so tables/ and figures/, where users add files, are copies and no outputs.
    with ownership.locked(call.folder), ownership.OutFolder(call.folder).replacing("report") as scratch:
        shutil.copytree(exports, scratch, ignore=shutil.ignore_patterns("report.html"), dirs_exist_ok=True)
    (exports / "report.html").rename(call.output("page"))
