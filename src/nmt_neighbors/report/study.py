"""Everything that a report shows."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

RUN = ["direction", "system"]


@dataclass
class Study:
    name: str
    metrics: pd.DataFrame
    runs: list[dict[str, Any]]  # system, direction, seed, notes, examples
    config: dict[str, Any]
    translations: list[dict[str, Any]] = field(default_factory=list)
    trainings: dict[tuple[str, ...], dict[str, Any]] = field(default_factory=dict)  # by system, direction and seed
    counts: pd.DataFrame | None = None
    checksums: dict[str, str] = field(default_factory=dict)
    usage: list[dict[str, Any]] = field(default_factory=list)

    def arch(self, system: str) -> str | None:
        return self.config.get("systems", {}).get(system, {}).get("arch")

    @cached_property
    def averaged(self) -> pd.DataFrame:
        """The metrics with seeds averaged. A bundle that does not say its layer gets -1."""
        keys = [*RUN, "layer", "part", "view", "metric", "pos", "group", "value"]
        rows = self.metrics.fillna({"layer": -1, "value": 0}).groupby(keys, sort=False)
        return rows[["n", "mean", "variance"]].mean().reset_index().astype({"layer": int, "value": int, "n": int})

    def select(self, **wanted: Any) -> pd.DataFrame:
        """Rows of each system's highest analysed layer; a list stands for any of its values."""
        rows = self.averaged[self.averaged["layer"] == self.averaged.groupby(RUN)["layer"].transform("max")]
        for column, value in wanted.items():
            rows = rows[rows[column].isin(value if isinstance(value, list) else [value])]
        return rows

    @cached_property
    def examples(self) -> dict[tuple[str, str], dict[str, Any]]:
        """Of the first seed, by direction and system."""
        found: dict[tuple[str, str], dict[str, Any]] = {}
        for run in sorted(self.runs, key=lambda run: run["direction"], reverse=True):
            found.setdefault((run["direction"], run["system"]), run["examples"])
        return found

    def notes(self) -> dict[str, list[str]]:
        """Each note, with the runs that it is about."""
        noted = [(note, run) for run in self.runs for note in run["notes"]]
        for row in self.translations:
            if "bleu" not in row:
                noted.append(("It has no decoder, so it gets no BLEU.", row))
            elif row["too_long"]:
                noted.append(
                    (f"{row['too_long']} lines of {row['test_set']} were too long, and are scored as empty.", row)
                )
        found: dict[str, dict[str, None]] = {}
        for note, run in noted:
            found.setdefault(note, {})[f"{run['system']} {run['direction']}"] = None
        return {note: list(runs) for note, runs in found.items()}
