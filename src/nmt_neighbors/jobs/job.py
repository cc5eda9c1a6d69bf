"""What a job is handed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    settings: dict[str, Any]
    context: dict[str, Any]
    input: dict[str, Any]
    output: dict[str, Any]
    wildcards: dict[str, str]
    threads: int
    runtime: int  # minutes
    device: str
    log: Path

    def source(self, name: str) -> Path:
        return Path(self.input[name])

    def sources(self, name: str) -> list[Path]:
        value = self.input.get(name, [])
        return list(map(Path, value if isinstance(value, list) else [value]))

    def target(self, name: str) -> Path:
        return Path(self.output[name])

    @property
    def run(self) -> dict[str, Any]:
        """The model that the job is about. One that was not trained here has no seed."""
        seed = self.wildcards["seed"]
        named = {name: self.wildcards[name] for name in ("system", "direction")}
        return named | {"seed": int(seed) if seed.isdigit() else None}

    @property
    def system(self) -> dict[str, Any]:
        """How to load that model."""
        trained = self.sources("model")
        return {"trained": trained[0]} if trained else self.settings
