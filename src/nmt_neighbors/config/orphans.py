"""Dropping the systems and suites that depend on something a later layer deleted, so that one line narrows a preset."""

from typing import Any

from nmt_neighbors.config.layers import Layer
from nmt_neighbors.config.settings import Config
from nmt_neighbors.config.suites import NO_SYSTEM, problem_of


def _set_in(layers: list[Layer], *keys: str) -> int:
    """The last layer that sets or deletes the key; -1 if none does."""

    def sets(section: Any) -> bool:
        for key in keys:
            if not isinstance(section, dict) or key not in section:
                return False
            section = section[key]
        return True

    return max((index for index, layer in enumerate(layers) if sets(layer)), default=-1)


def drop(config: Config, layers: list[Layer]) -> list[str]:
    """Returns a remark on each suite that goes. What one and the same layer gets wrong stays, and is reported."""
    systems, suites = config.systems, config.contrastive.suites
    for name, system in list(systems.items()):
        for key in ("directions", "seeds"):
            if getattr(system, key) and _set_in(layers, key) > _set_in(layers, "systems", name, key):
                setattr(system, key, [value for value in getattr(system, key) if value in getattr(config, key)])
        if [] in (system.directions, system.seeds):
            del systems[name]
    for kind in ("control", "decoder"):  # in this order, since a decoder may be of a control
        for name, system in list(systems.items()):
            link = getattr(system, kind)
            if link and link.of not in systems and _set_in(layers, "systems", link.of) >= 0:
                del systems[name]
    changed = max(_set_in(layers, "directions"), _set_in(layers, "systems"), _set_in(layers, "corpus", "heldout"))
    remarks = []
    for name in list(suites):
        if changed > _set_in(layers, "contrastive", "suites", name) and (problem := problem_of(name, config)):
            del suites[name]
            level = "Note" if NO_SYSTEM in problem else "Warning"
            remarks.append(f"{level}: contrastive.suites.{name} is left out: {problem}")
    return remarks
