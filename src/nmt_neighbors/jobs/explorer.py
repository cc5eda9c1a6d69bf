from pathlib import Path

from nmt_neighbors import atomic, formats
from nmt_neighbors.explore import page
from nmt_neighbors.jobs.job import Job
from nmt_neighbors.search.problem import Settings
from nmt_neighbors.stored import StoredRun


def run(job: Job) -> None:
    folder, runs, settings = Path(job.settings["folder"]), job.settings["runs"], Settings(**job.settings["search"])
    page.write(folder.name, [StoredRun(folder, **run) for run in runs], settings, job.target("page"))
    atomic.write_json(job.target("index"), {"format_version": formats.TABLE_VERSION, "k": settings.k, "runs": runs})
