"""Write report.html, with its tables and figures."""

from pathlib import Path

from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.download.assets import what_arrived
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
    page.write(Analysis(call.folder), beside_the_analysis)
