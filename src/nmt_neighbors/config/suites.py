"""The direction of a contrastive suite, and whether any system can be scored on it."""

from nmt_neighbors.config.settings import Config
from nmt_neighbors.download.catalog import SUITES
from nmt_neighbors.errors import InputError, suggestion
from nmt_neighbors.identity import target_of

FILE_KEYS = {"file", "source", "reference", "contrastive", "key"}
NO_SYSTEM = "no system translates"
_FORMS = ({"file"}, {"source", "reference", "contrastive"}, {"source", "reference", "key"})


def _of_known_suite(name: str, translated: list[str], config: Config) -> str:
    if name in SUITES:
        return SUITES[name].direction
    if name != "agreement":
        raise InputError(
            f"unknown suite '{name}'; {suggestion(name, ['agreement', *SUITES])} (a file is given as `file`)"
        )
    direction = next((direction for direction in translated if target_of(direction) == "de"), None)
    if direction is None:
        raise InputError(f"the agreement suite is German, and {NO_SYSTEM} into German")
    if not config.corpus.heldout_has("de"):
        raise InputError("the agreement suite needs the German side of corpus.heldout")
    return direction


def direction_of(name: str, config: Config) -> str:
    """Return the suite's direction, or raise the reason why it cannot be used."""
    suite = config.contrastive.suites[name]
    models = [system for system, settings in config.systems.items() if not settings.bundle]
    translated = sorted(
        {each for system in models for each in config.inherited(system, "directions") if target_of(each)}
    )
    if isinstance(suite, str):
        direction = _of_known_suite(suite, translated, config)
    elif suite.as_dict().keys() & FILE_KEYS not in _FORMS:
        raise InputError("give `file`, or `source` and `reference` with either `contrastive` or `key`")
    elif suite.type and not suite.contrastive:
        raise InputError("`type` is only for three aligned files")
    elif suite.direction or len(translated) == 1:
        direction = suite.direction or translated[0]
    else:
        raise InputError("name its `direction`")
    if direction not in translated:
        raise InputError(f"{NO_SYSTEM} {direction}")
    return direction


def problem_of(name: str, config: Config) -> str | None:
    try:
        direction_of(name, config)
    except InputError as error:
        return str(error)
    return None
