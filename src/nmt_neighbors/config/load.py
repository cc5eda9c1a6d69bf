"""From config files and overrides to one complete, valid config."""

import functools
from collections.abc import Sequence
from pathlib import Path

from nmt_neighbors.config import consistency, orphans, schema
from nmt_neighbors.config.layers import Config, expand, merge, presets
from nmt_neighbors.errors import raise_all
from nmt_neighbors.train.architectures import model_settings


def resolve(sources: Sequence[Path | Config], overrides: Config | None = None) -> tuple[Config | None, list[str]]:
    """The merged config with its defaults (None if it is misshapen), and its problems.

    The demo is read only if there is no source.
    """
    overrides = overrides or {}
    if not sources and "extends" not in overrides:
        sources = [presets()["demo"]]
    layers = [layer for source in [*sources, overrides] for layer in expand(source)]
    merged: Config = functools.reduce(merge, layers, {})
    if isinstance(merged.get("systems"), dict):
        for system in merged["systems"].values():
            if isinstance(system, dict) and "arch" in system:
                system.setdefault("training", {})
            if isinstance(system, dict) and isinstance(system.get("huggingface"), str):
                system["huggingface"] = {"model": system["huggingface"]}
    config = schema.complete(merged)
    problems = schema.problems(config)
    if not schema.is_well_shaped(config):
        return None, problems
    orphans.drop(config, layers)
    for system in config["systems"].values():
        if "arch" in system:
            system["model"] = model_settings(system["arch"], system.get("model", {}))
            if system["training"].get("max_updates") == 0 and "batch_sentences" not in system["training"]:
                system["training"].setdefault("batch_tokens", 4096)  # for its one validation
    return config, problems + list(consistency.problems(config))


def load(sources: Sequence[Path | Config], overrides: Config | None = None) -> Config:
    config, problems = resolve(sources, overrides)
    raise_all("the config has problems", problems)
    assert config is not None
    return config
