"""Write the annotations that the held-out text brings."""

from nmt_neighbors.corpus import labels
from nmt_neighbors.files import formats
from nmt_neighbors.workflow.call import Call
from nmt_neighbors.workflow.jobs.annotate import Gold


def run(job: Gold, call: Call) -> None:
    table = labels.table(job.sources, job.languages, job.language, job.labels, job.limit)
    formats.write_table(call.output("table"), table)
