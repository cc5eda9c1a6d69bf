"""What a report shows beside the analysis: how the models were trained and scored, and what all was made from."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from nmt_neighbors.files import digest, formats
from nmt_neighbors.identity import Run


@dataclass(frozen=True)
class Background:
    """What the report shows beside the analysis. Outside the workflow there are only the first two fields."""

    config: dict[str, Any] = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)
    translations: list[dict[str, Any]] = field(default_factory=list)  # each run's scores on each test set
    trainings: dict[Run, dict[str, Any]] = field(default_factory=dict)  # each training.json
    counts: pd.DataFrame | None = None  # the pairs that each filter of the corpus dropped
    usage: list[dict[str, Any]] = field(default_factory=list)  # each job's time and memory
    accuracy: pd.DataFrame | None = None  # on the contrastive suites
    suites: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # on the experiment as a whole


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def usage_of(jobs: set[tuple[str, str]], logs: Path) -> list[dict[str, Any]]:
    """Return the time and memory of these jobs. The folder also has the logs of systems that were removed."""
    logged = map(_json, sorted(logs.rglob("*.usage.json")))
    return [usage for usage in logged if (usage["rule"], usage["job"]) in jobs]


def read(
    config: dict[str, Any],
    checksums: dict[str, str],
    scores: list[Path],
    models: dict[Run, Path],
    counts: list[Path],
    accuracy: list[Path],
    usage: list[dict[str, Any]],
    notes: list[str],
) -> Background:
    """Read the workflow's files. `accuracy` has one table, or none without suites."""
    accuracies, about = formats.read_table(*accuracy) if accuracy else (None, {})
    return Background(
        config=config,
        checksums=checksums | {f"models/{run.path}": digest.of_file(path / "model.pt") for run, path in models.items()},
        translations=[_json(path) for path in scores],
        trainings={run: _json(folder / "training.json") for run, folder in models.items()},
        counts=pd.concat(pd.read_csv(path, sep="\t") for path in counts) if counts else None,
        usage=usage,
        accuracy=accuracies,
        suites=about.get("suites", {}),
        notes=notes,
    )
