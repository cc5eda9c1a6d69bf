import json
from pathlib import Path
from typing import Any

import pandas as pd

from nmt_neighbors import formats
from nmt_neighbors.jobs.job import Job
from nmt_neighbors.report.page import write
from nmt_neighbors.report.study import Study


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def run(job: Job) -> None:
    measured = list(map(formats.read_table, job.sources("measured")))
    trainings = {tuple(folder.parts[-3:]): _read(folder / "training.json") for folder in job.sources("models")}
    counts = [pd.read_csv(path, sep="\t") for path in job.sources("counts")]
    accuracy, scored = formats.read_table(job.source("accuracy")) if job.sources("accuracy") else (None, {})
    study = Study(
        name=job.context["config"]["name"],
        metrics=pd.concat([table for table, _ in measured], ignore_index=True),
        runs=[about for _, about in measured],
        config=job.context["config"],
        translations=list(map(_read, job.sources("scores"))),
        trainings=trainings,
        counts=pd.concat(counts),
        checksums=job.context["checksums"],
        usage=list(map(_read, sorted(job.log.parent.rglob("*.usage.json")))),
        overlap=formats.read_table(job.source("overlap"))[0],
        accuracy=accuracy,
        suites=scored.get("suites", {}),
    )
    write(study, job.target("page").parent)
