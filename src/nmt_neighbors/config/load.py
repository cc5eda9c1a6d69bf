"""From config files and overrides to one complete, valid config."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from nmt_neighbors.config import consistency, mistakes, orphans
from nmt_neighbors.config.layers import Layer, expand, idle_deletions, merge, presets
from nmt_neighbors.config.settings import Config
from nmt_neighbors.errors import raise_all


class Resolved(NamedTuple):
    config: Config | None  # None if a value is wrong
    problems: list[str]
    remarks: list[str]  # warnings and notes, ready to print


def resolve(sources: Sequence[Path | Layer], overrides: Layer | None = None) -> Resolved:
    """The demo is read only if there is no source."""
    overrides = overrides or {}
    if not sources and "extends" not in overrides:
        sources = [presets()["demo"]]
    layers = [layer for source in [*sources, overrides] for layer in expand(source)]
    merged: Layer = {}
    remarks: list[str] = []
    for layer in layers:
        remarks += idle_deletions(merged, layer)
        merged = merge(merged, layer)
    try:
        config, problems = Config.model_validate(merged), []
    except ValidationError as invalid:
        problems = sorted(set(map(mistakes.describe, invalid.errors())))
        if any(error["type"] != "extra_forbidden" for error in invalid.errors()):
            return Resolved(None, problems, remarks)
        config = Config.model_validate(merged, extra="ignore")  # so that the other problems are listed too
    remarks += orphans.drop(config, layers)
    return Resolved(config, [*problems, *consistency.problems(config)], remarks)


def load(sources: Sequence[Path | Layer], overrides: Layer | None = None) -> Config:
    config, problems, _ = resolve(sources, overrides)
    raise_all("the config has problems", problems)
    assert config is not None
    return config
