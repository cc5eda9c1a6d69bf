"""What a later config layer leaves with nothing to work on goes too, so that narrowing a preset is one line."""

from typing import Any

from nmt_neighbors.config.layers import Config
from nmt_neighbors.config.suites import NO_SYSTEM, describe


def _set_in(layers: list[Config], *keys: str) -> int:
    """The last layer that sets or deletes the key; -1 if none does."""

    def sets(section: Any) -> bool:
        for key in keys:
            if not isinstance(section, dict) or key not in section:
                return False
            section = section[key]
        return True

    return max((index for index, layer in enumerate(layers) if sets(layer)), default=-1)


def drop(config: Config, layers: list[Config]) -> list[str]:
    """Returns a remark on each suite that goes. What one and the same layer gets wrong stays, and is reported."""
    systems, suites = config["systems"], config["contrastive"]["suites"]
    for name, system in list(systems.items()):
        for key in ("directions", "seeds"):
            if key in system and _set_in(layers, key) > _set_in(layers, "systems", name, key):
                system[key] = [value for value in system[key] if value in config[key]]
        if [] in (system.get("directions"), system.get("seeds")):
            del systems[name]
    for kind in ("control", "decoder"):  # in this order, since a decoder may be of a control
        for name, system in list(systems.items()):
            base = system.get(kind, {}).get("of")
            if base and base not in systems and _set_in(layers, "systems", base) >= 0:
                del systems[name]
    changed = max(_set_in(layers, "directions"), _set_in(layers, "systems"), _set_in(layers, "corpus", "heldout"))
    remarks = []
    for name in list(suites):
        if changed > _set_in(layers, "contrastive", "suites", name) and (problem := describe(name, config)[1]):
            del suites[name]
            level = "Note" if NO_SYSTEM in problem else "Warning"
            remarks.append(f"{level}: contrastive.suites.{name} is left out: {problem}")
    return remarks
