"""Config files, their `extends` chains, and how one layer goes over another."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from nmt_neighbors.config import mistakes
from nmt_neighbors.errors import InputError, suggestion
from nmt_neighbors.files.locations import WORKFLOW
from nmt_neighbors.files.text import read_lines

Layer = dict[str, Any]  # one file, or the overrides, as it is written
OWN_CONFIG = Path("config.yaml")


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the settings to convert: `no` stays Norwegian and `1e-9` becomes a number."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"'{key.value}' is set twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def presets() -> dict[str, Path]:
    others = {path.stem: path for path in (WORKFLOW / "config").glob("*.yaml")}
    return {"demo": WORKFLOW / "config.yaml", **others}


def own_config() -> list[Path]:
    """Return the working folder's config.yaml, which is read if no file is named. In a clone that is the demo."""
    return [OWN_CONFIG] if OWN_CONFIG.is_file() and not OWN_CONFIG.samefile(presets()["demo"]) else []


def _read(path: Path) -> Layer:
    try:
        layer = yaml.load("\n".join(read_lines(path)), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        cure = " (indent with spaces, not tabs)" if "\\t" in str(error.problem) else ""
        raise InputError(f"{path}, line {line}: {error.problem}{cure}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(layer, dict):
        raise InputError(f"{path} must hold `key: value` settings; `nmt-neighbors init` writes an example")
    return layer


def _deletes(value: Any) -> bool:
    return value is None or value == "null"  # nested --config values arrive as text


def idle_deletions(base: Any, layer: Layer, keys: tuple[str, ...] = ()) -> Iterator[str]:
    """A warning for each null that deletes nothing and names no setting, since it is probably mistyped."""
    present = base if isinstance(base, dict) else {}
    for key, value in layer.items():
        if isinstance(value, dict):
            yield from idle_deletions(present.get(key), value, (*keys, str(key)))
        elif _deletes(value) and key not in (known := {*present, *mistakes.settings_under(keys)}):
            hint = f"; {suggestion(str(key), map(str, known))}" if known else ""
            yield f"Warning: {'.'.join(keys) or 'the config'}: there is no '{key}' to delete{hint}"


def merge(base: Layer, layer: Layer, keeps_nulls: bool = False) -> Layer:
    """Maps merge, anything else replaces, and null deletes, unless it is kept for a later merge."""
    merged = dict(base)
    for key, value in layer.items():
        if _deletes(value) and not keeps_nulls:
            merged.pop(key, None)
        elif isinstance(value, dict):
            below = merged.get(key)
            merged[key] = merge(below if isinstance(below, dict) else {}, value, keeps_nulls)
        else:
            merged[key] = value
    return merged


def expand(source: Path | Layer, chain: tuple[Path, ...] = ()) -> list[Layer]:
    """A file or mapping preceded by all that it extends, lowest layer first."""
    if isinstance(source, Path):
        if source.resolve() in chain:
            raise InputError(f"{source} extends itself, through {', '.join(map(str, chain))}")
        layer, folder, chain = _read(source), source.parent, (*chain, source.resolve())
    else:
        layer, folder = dict(source), Path()
    parent = layer.pop("extends", None)
    if parent is None:
        return [layer]
    parent = str(parent)
    places = [presets().get(parent), folder / Path(parent).expanduser(), Path(parent)]
    extended = next((place for place in places if place and place.is_file()), None)
    if extended is None:
        raise InputError(f"extends: '{parent}' is neither a file nor a preset; {suggestion(parent, presets())}")
    return [*expand(extended, chain), layer]
