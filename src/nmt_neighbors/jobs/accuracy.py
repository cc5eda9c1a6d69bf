import json
from typing import Any

import pandas as pd

from nmt_neighbors import __version__, digest, formats
from nmt_neighbors.contrastive import accuracy, leakage, suite
from nmt_neighbors.jobs.job import Job

_COLUMNS = ["system", "direction", "seed", "suite", *accuracy.COUNTS, "ci_low", "ci_high", "signature"]


def run(job: Job) -> None:
    tables: list[pd.DataFrame] = []
    suites: dict[str, dict[str, Any]] = {}
    for folder in job.sources("suites"):
        name, direction = folder.name, job.settings["directions"][folder.name]
        about = suites[name] = json.loads((folder / "about.json").read_bytes())
        if not about["entries"]:
            continue
        entries, train = suite.read(folder / "suite.json"), {path.suffix[1:]: path for path in job.sources("train")}
        seen = leakage.seen(entries, *(train[side] for side in direction.split("-"))) if train else None
        if seen:
            about["notes"].append(
                f"{sum(seen)} of its {len(entries)} entries have a source or reference that is in corpus.train."
            )
        unit = "entry" if suite.is_about_senses(entries) else "pair"
        signature = f"suite:{digest.of_file(folder / 'suite.json')[:8]}|unit:{unit}"
        signature += f"|normalization:{job.settings['normalization']}|version:{__version__}"
        about |= {"unit": unit, "direction": direction}
        for path in (path for path in job.sources("scores") if path.stem == name):
            system, _, seed = path.parts[-4:-1]
            if not path.stat().st_size:
                about["notes"].append(f"{system} has no decoder, so it is not scored.")
                continue
            scores = accuracy.read_scores(path, entries)
            notes = list(accuracy.caveats(entries, scores))
            if not seed.isdigit():
                notes.append("What it was trained on is unknown, and may include this suite.")
            about["notes"] += [f"{system}{f', seed {seed}' * seed.isdigit()}: {note}" for note in notes]
            table = accuracy.table(entries, scores, seen if seed.isdigit() else None)
            identity = {"system": system, "direction": direction, "seed": int(seed) if seed.isdigit() else None}
            tables.append(table.assign(**identity, suite=name, signature=signature)[_COLUMNS])
    joined = (pd.concat(tables) if tables else pd.DataFrame(columns=_COLUMNS)).astype({"seed": "Int64"})
    formats.write_tsv(job.target("table"), joined)
    formats.write_table(job.target("stored"), joined, suites=suites)
