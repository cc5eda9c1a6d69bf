"""Everything that a report shows."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from nmt_neighbors.compare.tables import highest, summary

RUN = ["direction", "system"]


@dataclass
class Study:
    name: str
    metrics: pd.DataFrame
    runs: list[dict[str, Any]]  # system, direction, seed, notes, examples, geometry
    config: dict[str, Any]
    translations: list[dict[str, Any]] = field(default_factory=list)
    trainings: dict[tuple[str, ...], dict[str, Any]] = field(default_factory=dict)  # by system, direction and seed
    counts: pd.DataFrame | None = None
    checksums: dict[str, str] = field(default_factory=dict)
    usage: list[dict[str, Any]] = field(default_factory=list)
    overlap: pd.DataFrame | None = None
    accuracy: pd.DataFrame | None = None
    suites: dict[str, dict[str, Any]] = field(default_factory=dict)

    def _settings(self, system: str) -> dict[str, Any]:
        return self.config.get("systems", {}).get(system, {})

    def arch(self, system: str) -> str | None:
        return None if self.is_control(system) else self._settings(system).get("arch")

    def base(self, system: str) -> str:
        return self._settings(system).get("control", {}).get("of", system)

    def is_control(self, system: str) -> bool:
        return self.base(system) != system or self._settings(system).get("training", {}).get("max_updates") == 0

    @cached_property
    def systems(self) -> list[str]:
        return list(self.metrics["system"].unique())

    @cached_property
    def seeds(self) -> int:
        return self.metrics["seed"].nunique()

    @cached_property
    def single_seeded(self) -> list[str]:
        """The systems whose intervals leave out training noise."""
        counts = self.metrics.groupby("system", sort=False)["seed"].nunique()
        return list(counts.index[counts < 2])

    @cached_property
    def averaged(self) -> pd.DataFrame:
        """The metrics pooled over seeds. A bundle that does not say its layer gets -1."""
        return summary(self.metrics).fillna({"layer": -1, "value": 0}).astype({"layer": int, "value": int, "n": int})

    @cached_property
    def _highest(self) -> pd.DataFrame:
        return highest(self.averaged)

    def select(self, space: str = "raw", **wanted: Any) -> pd.DataFrame:
        """Rows of each system's highest analysed layer; a list stands for any of its values."""
        rows = self._highest
        for column, value in (wanted | {"space": space}).items():
            rows = rows[rows[column].isin(value if isinstance(value, list) else [value])]
        return rows

    @cached_property
    def first_seeds(self) -> dict[tuple[str, str], dict[str, Any]]:
        """By direction and system."""
        found: dict[tuple[str, str], dict[str, Any]] = {}
        for run in sorted(self.runs, key=lambda run: run["direction"], reverse=True):
            found.setdefault((run["direction"], run["system"]), run)
        return found

    @property
    def examples(self) -> dict[tuple[str, str], dict[str, Any]]:
        return {key: run["examples"] for key, run in self.first_seeds.items() if not self.is_control(key[1])}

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
        for name, about in self.suites.items():
            for note in about["notes"]:
                found.setdefault(note, {})[f"Suite {name}"] = None
        return {note: list(runs) for note, runs in found.items()}
