"""The runs of a system that the config gives as `bundle`."""

from pathlib import Path

from nmt_neighbors.analysis import own_bundles
from nmt_neighbors.analysis.own_bundles import OwnBundle
from nmt_neighbors.config.settings import Config
from nmt_neighbors.errors import InputError
from nmt_neighbors.identity import Run, source_of, target_of


def _direction(bundle: OwnBundle, directions: list[str]) -> str:
    """The system's only direction, or else the one that the bundle names."""
    if bundle.direction in directions:
        return str(bundle.direction)
    if len(directions) > 1:
        raise InputError(f"{bundle.folder} does not say which of {directions} it is of: name one with `directions`")
    if bundle.direction and source_of(bundle.direction) != source_of(directions[0]):
        raise InputError(f"{bundle.folder} is of {bundle.direction}, but the system's direction is {directions[0]}")
    return directions[0]


def _run(name: str, bundle: OwnBundle, direction: str) -> Run:
    """A decoder's bundle says that it is of the target language."""
    is_decoder = bundle.language is not None and bundle.language == target_of(direction)
    return Run(name, direction, bundle.seed, str(bundle.language) if is_decoder else source_of(direction))


def _chosen(layers: list[OwnBundle], asked: list[int | str]) -> list[OwnBundle]:
    """Return the asked ones among a run's layers, which come lowest first."""
    if "all" in asked:
        return layers
    numbers = [bundle.layer for bundle in layers]
    wanted = [numbers[-1] if layer == "top" else layer for layer in asked]
    if missing := [layer for layer in wanted if layer not in numbers]:
        raise InputError(f"`layers` asks for {missing}, and no bundle's meta.json has that as its `layer`")
    return [bundle for bundle in layers if bundle.layer in wanted]


def runs_of(name: str, config: Config) -> dict[Run, list[OwnBundle]]:
    """The config names the system, whatever the bundles' meta.json says. That gives the seeds and layers."""
    system, directions = config.systems[name], config.inherited(name, "directions")
    bundles = own_bundles.find([Path(path).expanduser() for path in system.bundle or []])
    runs = [_run(name, bundle, _direction(bundle, directions)) for bundle in bundles]
    grouped = own_bundles.group(list(zip(runs, bundles, strict=True)))
    return {run: _chosen(layers, system.layers) for run, layers in grouped.items()}
