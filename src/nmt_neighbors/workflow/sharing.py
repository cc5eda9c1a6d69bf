"""Which bundles need an encoding of their own. A model reads each language once, whatever directions it is in."""

from typing import NamedTuple

from nmt_neighbors.analysis import layout
from nmt_neighbors.config.settings import Config
from nmt_neighbors.identity import Run


class Encoding(NamedTuple):
    run: Run  # whose states the model gives
    is_target_side: bool
    earlier: str | None  # the folder in which the same model has read the same language


def _what_is_read(run: Run, config: Config) -> tuple[str, ...] | None:
    """Return a key that is equal for runs in which one model reads one text, or None if the run has no like."""
    decoder = config.systems[run.system].decoder
    if run.is_decoder:  # a prompted model's translation is both its decoder and its target side
        return (
            (decoder.of if decoder else run.system, run.direction, "translation")
            if config.is_prompted(run.system)
            else None
        )
    return (run.system, run.language) if run.seed is None else None  # each direction trains a model of its own


def encodings(encoded: list[Run], across: list[Run], config: Config) -> dict[str, Encoding]:
    """Return them by folder. An encoder reads the target side as it reads the source of the opposite direction."""
    wanted = {layout.bundles(run): run for run in encoded}
    wanted |= {
        layout.targets(run): run.on_the_target_side if config.is_prompted(run.system) else run.in_reverse
        for run in across
    }
    first: dict[tuple[str, ...], str] = {}
    planned = {}
    for folder, run in wanted.items():
        key = _what_is_read(run, config)
        earliest = first.setdefault(key, folder) if key else folder
        planned[folder] = Encoding(run, folder != layout.bundles(run), earliest if earliest != folder else None)
    return planned
