import json

import pandas as pd

from nmt_neighbors import formats
from nmt_neighbors.jobs.job import Job


def run(job: Job) -> None:
    scores = [json.loads(path.read_bytes()) for path in job.sources("scores")]
    columns = ["system", "direction", "seed", "test_set", "bleu", "chrf", "signature"]
    table = pd.DataFrame([row for row in scores if "bleu" in row], columns=columns)
    formats.write_tsv(job.target("table"), table.astype({"seed": "Int64"}))
