"""runs.json: which runs an analysis holds, where their files are, and how they were searched."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from nmt_neighbors.analysis.layout import INDEX, AcrossFiles, RunFiles
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import atomic
from nmt_neighbors.files.versions import INDEX_VERSION, read_json
from nmt_neighbors.identity import Run, source_of
from nmt_neighbors.search.settings import Settings


@dataclass(frozen=True)
class Role:
    """What a system stands for in the paper's claims. Of most that users bring, nothing is known."""

    arch: str | None = None
    control_of: str | None = None  # the system of which this is an earlier or untrained state
    untrained: bool = False
    decoder_of: str | None = None


@dataclass(frozen=True)
class Index:
    name: str
    runs: list[RunFiles]
    settings: Settings | None  # None only in version 1, whose lists say how they were searched
    roles: dict[str, Role] = field(default_factory=dict)  # by system
    # By run's path: how its model is opened, for a typed sentence. The user's own bundles have none.
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    tokenized: bool = False  # whether the user gave the text tokenised, and so will type a sentence in that way
    across: list[AcrossFiles] = field(default_factory=list)

    def write(self, folder: Path) -> None:
        runs = []
        for files in self.runs:
            described = asdict(files)
            runs.append({"identity": described.pop("run"), **described})
        atomic.write_json(folder / INDEX, {"format_version": INDEX_VERSION, **asdict(self), "runs": runs})


def _run_files(identity: dict[str, Any], **files: Any) -> RunFiles:
    identity.setdefault("language", source_of(identity["direction"]))  # version 1 had only encoders, and did not say
    return RunFiles(Run(**identity), **files)


def _across_files(source: dict[str, Any], target: dict[str, Any], **files: Any) -> AcrossFiles:
    return AcrossFiles(_run_files(source.pop("run"), **source), _run_files(target.pop("run"), **target), **files)


def read_index(folder: Path) -> Index:
    if not (folder / INDEX).is_file():
        raise InputError(
            f"{folder} has no {INDEX}: name the folder of a finished run, results/<name>, or the --out of `analyze`. "
            "If a release that wrote no explorer there made it, run `analyze` again"
        )
    stored = read_json(folder / INDEX, INDEX_VERSION)
    return Index(
        name=stored.get("name", folder.resolve().name),
        runs=[_run_files(**run) for run in stored["runs"]],
        settings=Settings(**stored["settings"]) if "settings" in stored else None,
        roles={system: Role(**role) for system, role in stored.get("roles", {}).items()},
        models=stored.get("models", {}),
        tokenized=stored.get("tokenized", False),
        across=[_across_files(**files) for files in stored.get("across", [])],
    )
