"""What a contrastive suite's setting means."""

from typing import Any

from nmt_neighbors.config.layers import Config
from nmt_neighbors.download.catalog import SEMCOR, SUITES
from nmt_neighbors.errors import suggestion
from nmt_neighbors.identity import target_of

FILE_KEYS = ("file", "source", "reference", "contrastive", "key")
NO_SYSTEM = "no system translates"
_FORMS = ({"file"}, {"source", "reference", "contrastive"}, {"source", "reference", "key"})


def lineage(name: str, config: Config) -> list[str]:
    """The system, and those that it is a decoder or a control of. The last one says where the model comes from."""
    names, systems = [name], config["systems"]
    for kind in ("decoder", "control"):
        if (parent := systems[names[-1]].get(kind, {}).get("of")) in systems:
            names.append(parent)
    return names


def inherited(name: str, key: str, config: Config) -> list[Any]:
    """The `directions` or `seeds` of a system. A control or a decoder follows the system that it is of."""
    own = (config["systems"][each].get(key) for each in lineage(name, config))
    return next(filter(None, own), config[key])


def directions_of(name: str, config: Config) -> list[str]:
    return inherited(name, "directions", config)


def heldout_has(language: str, config: Config) -> bool:
    heldout = config["corpus"].get("heldout")
    for source in heldout if isinstance(heldout, list) else [heldout]:
        named = (source.get("files") or source.get("columns", {})) if isinstance(source, dict) else [language]
        if language not in (["en"] if source == SEMCOR else named):
            return False
    return True


def _known(name: str, translated: list[str], config: Config) -> tuple[dict[str, Any], str | None]:
    if name in SUITES:
        return {"known": name, "direction": SUITES[name].direction}, None
    if name != "agreement":
        return {}, f"unknown suite '{name}'; {suggestion(name, ['agreement', *SUITES])} (a file is given as `file`)"
    direction = next((direction for direction in translated if target_of(direction) == "de"), None)
    if direction is None:
        return {}, f"the agreement suite is German, and {NO_SYSTEM} into German"
    if not heldout_has("de", config):
        return {}, "the agreement suite needs the German side of corpus.heldout"
    return {"known": name, "direction": direction}, None


def describe(name: str, config: Config) -> tuple[dict[str, Any], str | None]:
    """The suite with its `direction` and its files or `known` name, and the problem with it, if any."""
    suite, problem = config["contrastive"]["suites"][name], None
    models = [system for system, settings in config["systems"].items() if "bundle" not in settings]
    used = {direction for system in models for direction in directions_of(system, config)}
    translated = sorted(filter(target_of, used))
    if isinstance(suite, str):
        suite, problem = _known(suite, translated, config)
    elif suite.keys() & set(FILE_KEYS) not in _FORMS:
        problem = "give `file`, or `source` and `reference` with either `contrastive` or `key`"
    elif "type" in suite and "contrastive" not in suite:
        problem = "`type` is only for three aligned files"
    elif "direction" not in suite and len(translated) == 1:
        suite = suite | {"direction": translated[0]}
    elif "direction" not in suite:
        problem = "name its `direction`"
    if not problem and suite["direction"] not in translated:
        problem = f"{NO_SYSTEM} {suite['direction']}"
    return suite, problem
