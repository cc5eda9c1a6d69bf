"""The subcommands `check`, `run` and `setup`."""

import itertools
import os
import shlex
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import yaml

from nmt_neighbors.cli import progress
from nmt_neighbors.config.layers import merge, presets
from nmt_neighbors.config.load import resolve
from nmt_neighbors.errors import InputError, raise_all, suggestion
from nmt_neighbors.files.locations import COMMAND_VARIABLE, WORKFLOW
from nmt_neighbors.toolkit import install

OWN_CONFIG = Path("config.yaml")


def _config_file(name: str) -> Path:
    """A file here, or else a preset by its name or its path in the checkout."""
    if Path(name).is_file():
        return Path(name)
    preset = name.removeprefix("config/").removesuffix(".yaml") if name.startswith("config/") else name
    if preset not in presets():
        raise InputError(f"'{name}' is neither a config file nor a preset; {suggestion(preset, presets())}")
    return presets()[preset]


def _refuse_dots(entry: str) -> None:
    """Other tools take `a.b=1`, and Snakemake answers it with a traceback."""
    key, equals, value = entry.partition("=")
    section, *keys = key.split(".")
    if equals and keys:
        nested = "".join(f"{{{inner}: " for inner in keys) + value + "}" * len(keys)
        raise InputError(f"--config takes no dots in a key: write '{section}={nested}', with the quotes")


def _overrides(entries: list[str]) -> dict[str, Any]:
    """As Snakemake reads --config."""
    overrides: dict[str, Any] = {}
    for entry in entries:
        key, equals, text = entry.partition("=")
        if not equals:
            raise InputError(f"--config takes KEY=VALUE, not '{entry}'")
        _refuse_dots(entry)
        try:
            value = yaml.load(text, yaml.BaseLoader)
        except yaml.YAMLError:
            value = text
        both_are_maps = isinstance(overrides.get(key), dict) and isinstance(value, dict)
        overrides[key] = merge(overrides[key], value) if both_are_maps else value
    return overrides


def check(arguments: Namespace) -> None:
    from nmt_neighbors.workflow import check as checks
    from nmt_neighbors.workflow import machine

    files = list(map(_config_file, arguments.configfile)) or [OWN_CONFIG] * OWN_CONFIG.is_file()
    config, problems, remarks = resolve(files, _overrides(arguments.config))
    for remark in remarks:
        print(remark)
    experiment, problems = checks.planned(config, problems)
    if experiment:
        problems += machine.missing_software(experiment) + machine.problems(experiment, arguments.cluster)
        for note in [*checks.why_trained_again(experiment), *checks.notes(experiment, arguments.cluster)]:
            print(f"Note: {note}")
    raise_all(f"{len(problems)} problem(s)", problems)
    print("No problem found.")


def _packaged(options: list[str]) -> list[str]:
    """Let presets and profiles be named as in a checkout."""
    names = ("--configfile=", "--configfiles=", "--profile=")
    options = [part for option in options for part in (option.split("=", 1) if option.startswith(names) else [option])]
    for index, (option, value) in enumerate(zip(options, options[1:], strict=False), 1):
        profile = WORKFLOW / "profiles" / value.removeprefix("profiles/")
        if option in ("--configfile", "--configfiles"):
            options[index] = str(_config_file(value))
        elif option == "--profile" and not Path(value).exists() and profile.is_dir():
            options[index] = str(profile)
    return options


def run(arguments: Namespace) -> None:
    options = _packaged(arguments.rest)
    for index, option in enumerate(options, 1):
        if option in ("--config", "-C"):
            for entry in itertools.takewhile(lambda word: not word.startswith("-"), options[index:]):
                _refuse_dots(entry)
    if OWN_CONFIG.is_file() and not {"--configfile", "--configfiles"} & set(options):
        options = ["--configfile", str(OWN_CONFIG), "--snakefile", str(WORKFLOW / "Snakefile"), *options]
    else:
        options = ["--snakefile", str(WORKFLOW / "Snakefile"), *options]
    os.environ[COMMAND_VARIABLE] = shlex.join(["nmt-neighbors", "run", *arguments.rest])
    command = [sys.executable, "-m", "snakemake", *options]
    if progress.suits(options):
        sys.exit(progress.run(command))
    os.execv(sys.executable, command)


def setup(arguments: Namespace) -> None:
    install.install()
