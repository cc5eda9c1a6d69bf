"""The subcommands `check`, `run` and `setup`."""

import json
import os
import re
import shlex
import sys
from argparse import Namespace
from pathlib import Path

import yaml

from nmt_neighbors.config.layers import Layer, expand, merge, own_config, presets
from nmt_neighbors.config.load import resolve
from nmt_neighbors.errors import InputError, raise_all, suggestion
from nmt_neighbors.files.locations import COMMAND_VARIABLE, WORKFLOW
from nmt_neighbors.toolkit import install

# With any other option, such as --dry-run or --verbose, the user wants Snakemake's own output and not our progress.
_PLAIN_OPTIONS = {
    *("--cores", "-c", "--jobs", "-j", "--local-cores", "--resources", "--", "--rerun-incomplete", "--ri"),
    *("--keep-going", "-k", "--forcerun", "-R", "--forceall", "-F", "--until", "-U", "--retries", "-T"),
    *("--directory", "-d"),
}


def _config_file(name: str) -> Path:
    """Return a file here, or else a preset by its name or its path in the checkout."""
    if Path(name).is_file():
        return Path(name).absolute()
    preset = name.removeprefix("config/").removesuffix(".yaml") if name.startswith("config/") else name
    if preset not in presets():
        raise InputError(f"'{name}' is neither a config file nor a preset; {suggestion(preset, presets())}")
    return presets()[preset]


def _overrides(entries: list[str]) -> Layer:
    """Read the entries of --config. Two maps for one key are joined."""
    overrides: Layer = {}
    for entry in entries:
        key, equals, text = entry.partition("=")
        section, *inner = key.split(".")
        if not equals or not section.isidentifier():
            raise InputError(f"--config takes KEY=VALUE, not '{entry}'")
        if inner:
            nested = "".join(f"{{{name}: " for name in inner) + text + "}" * len(inner)
            raise InputError(f"--config takes no dots in a key: write '{section}={nested}', with the quotes")
        try:
            value = yaml.load(text, yaml.BaseLoader)
        except yaml.YAMLError:
            value = text
        overrides = merge(overrides, {key: value}, keeps_nulls=True)
    return overrides


def check(arguments: Namespace) -> None:
    from nmt_neighbors.workflow import check as checks
    from nmt_neighbors.workflow import machine
    from nmt_neighbors.workflow.trial import Trial

    files = list(map(_config_file, arguments.configfile))
    os.chdir(arguments.directory)
    config, problems, remarks = resolve(files or own_config(), _overrides(arguments.config))
    for remark in remarks:
        print(remark)
    experiment, problems = checks.planned(config, problems)
    if experiment:
        problems += machine.missing_software(experiment)
        trial = Trial(experiment)
        problems = (problems or trial.problems()) + machine.problems(experiment, not arguments.cluster)
        for note in [*checks.notes(experiment, arguments.cluster), *trial.notes]:
            print(f"Note: {note}")
    raise_all(f"{len(problems)} problem(s)", problems)
    print("No problem found.")


def run(arguments: Namespace) -> None:
    """Start Snakemake with each option once, since it keeps only the last of two."""
    options = []
    if files := list(map(_config_file, arguments.configfile)):
        for file in files:
            expand(file)  # so that a faulty file gets the message that `check` gives
        options += ["--configfile", *map(str, files)]
    if overrides := _overrides(arguments.config):
        options.append("--config")
        for key, value in overrides.items():  # without the spaces Snakemake strips the quotes, and reads "007" as 7
            options.append(f"{key}= {json.dumps('null' if value is None else value, ensure_ascii=False)} ")
    if profile := arguments.profile:
        packaged = WORKFLOW / "profiles" / profile.removeprefix("profiles/")
        options += ["--profile", str(packaged) if packaged.is_dir() and not Path(profile).exists() else profile]
    names = {re.sub(r"(?<=^-[cj])\w+$|=.*", "", option) for option in arguments.rest if option.startswith("-")}
    if sys.stdout.isatty() and sys.stderr.isatty() and names <= _PLAIN_OPTIONS:
        options += ["--logger", "nmt-neighbors"]
    os.environ[COMMAND_VARIABLE] = shlex.join(["nmt-neighbors", *sys.argv[1:]])
    options += ["--snakefile", str(WORKFLOW / "Snakefile"), *arguments.rest]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *options])


def setup(arguments: Namespace) -> None:
    install.install()
