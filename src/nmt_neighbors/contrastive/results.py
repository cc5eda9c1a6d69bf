"""One table with every model's accuracy on every suite."""

from pathlib import Path
from typing import Any

import pandas as pd

from nmt_neighbors import __version__
from nmt_neighbors.contrastive import accuracy, leakage, suite
from nmt_neighbors.files import digest, formats
from nmt_neighbors.files.versions import TABLE_VERSION, read_json
from nmt_neighbors.identity import Run, languages_of

_COLUMNS = ["system", "direction", "seed", "suite", *accuracy.COUNTS, "ci_low", "ci_high", "signature"]


def _of_suite(
    folder: Path, scores: dict[Run, Path], train: dict[str, Path], normalization: str
) -> tuple[list[pd.DataFrame], dict[str, Any]]:
    """A table for each run that could be scored, and what the report says of the suite."""
    about = read_json(folder / "about.json", TABLE_VERSION)
    if not about["entries"] or not scores:
        return [], about
    entries, notes = suite.read(folder / "suite.json"), about["notes"]
    direction = next(iter(scores)).direction
    seen = leakage.seen(entries, *(train[side] for side in languages_of(direction))) if train else None
    if seen:
        notes.append(f"{sum(seen)} of its {len(entries)} entries have a source or reference that is in corpus.train.")
    unit = "entry" if suite.is_about_senses(entries) else "pair"
    checksum = digest.of_file(folder / "suite.json")[:8]
    signature = f"suite:{checksum}|unit:{unit}|normalization:{normalization}|version:{__version__}"

    tables = []
    for run, path in scores.items():
        if not path.stat().st_size:
            notes.append(f"{run.system} has no decoder or `prompt`, so it is not scored.")
            continue
        values, trained_here = accuracy.read_scores(path, entries), run.seed is not None
        caveats = list(accuracy.caveats(entries, values))
        if not trained_here:
            caveats.append("What it was trained on is unknown, and may include this suite.")
        model = f"{run.system}, seed {run.seed}" if trained_here else run.system
        notes += [f"{model}: {caveat}" for caveat in caveats]
        table = accuracy.table(entries, values, seen if trained_here else None)
        tables.append(table.assign(**run.columns, suite=folder.name, signature=signature)[_COLUMNS])
    return tables, about | {"unit": unit, "direction": direction}


def write(
    suites: list[Path],
    scores: dict[tuple[Run, str], Path],
    train: dict[str, Path],
    normalization: str,
    readable: Path,
    stored: Path,
) -> None:
    """Write the accuracies. `scores` are by run and suite, and the training text is by language."""
    tables, abouts = [], {}
    for folder in suites:
        own = {run: path for (run, name), path in scores.items() if name == folder.name}
        of_runs, abouts[folder.name] = _of_suite(folder, own, train, normalization)
        tables += of_runs
    joined = (pd.concat(tables) if tables else pd.DataFrame(columns=_COLUMNS)).astype({"seed": "Int64"})
    formats.write_tsv(readable, joined)
    formats.write_table(stored, joined, suites=abouts)
