"""Bundles that a user brings: finding them, and telling from their meta.json which model each is of."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nmt_neighbors.analysis.layout import Layer
from nmt_neighbors.bundle.meta import STATES, TEXT_FILES, WORDS, lists_its_words, read_meta, token_table
from nmt_neighbors.errors import InputError
from nmt_neighbors.identity import Run, languages_of
from nmt_neighbors.metrics.columns import plain


@dataclass(frozen=True)
class OwnBundle:
    """One bundle, and what it says of itself."""

    folder: Path
    system: str
    direction: str | None
    seed: int | None
    layer: Layer
    language: str | None = None  # of the text, if it says; a decoder's is the direction's target

    @property
    def files(self) -> list[Path]:
        paths = (self.folder / name for name in (STATES, "meta.json", *TEXT_FILES))
        return [path for path in paths if path.exists()] + [self.folder / WORDS] * lists_its_words(self.folder)


def _number(meta: dict[str, Any], key: str) -> int | None:
    value = meta.get(key)
    if isinstance(value, str) and value.isascii() and value.isdigit():
        return int(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return int(value) if isinstance(value, int) else None


def _describe(folder: Path) -> OwnBundle:
    token_table(folder)  # which refuses a folder that is no bundle
    meta = read_meta(folder)
    direction = str(meta.get("direction"))
    return OwnBundle(
        folder,
        system=plain(meta.get("system") or folder.resolve().name),
        direction=direction if re.fullmatch("[a-z]{2,3}(-[a-z]{2,3})?", direction) else None,
        seed=_number(meta, "seed"),
        layer=_number(meta, "layer"),
        language=meta["language"] if meta.get("language") in languages_of(direction) else None,
    )


def find(paths: list[Path]) -> list[OwnBundle]:
    """Each path is a bundle, or a folder of bundles named `layer-<n>`, as the workflow writes them."""
    bundles: list[OwnBundle] = []
    for path in paths:
        layers = [] if (path / STATES).exists() else sorted(path.glob("layer-*"))
        bundles += map(_describe, layers or [path])
    return bundles


def _require_one_bundle_a_layer(run: Run, bundles: list[OwnBundle]) -> None:
    for place, bundle in enumerate(bundles):
        for earlier in bundles[:place]:
            if earlier.layer == bundle.layer or None in (earlier.layer, bundle.layer):
                raise InputError(
                    f"{earlier.folder} and {bundle.folder} are both of the system '{run.system}', and cannot be told "
                    "apart: give each its own `system`, `seed` or `layer` in meta.json"
                )


def _require_like_seeds(models: dict[Run, list[OwnBundle]]) -> None:
    """A system's results are means over its seeds, layer by layer."""
    first_runs: dict[tuple[str, str], Run] = {}
    for run, bundles in models.items():
        first = first_runs.setdefault((run.system, run.direction), run)
        same_layers = [bundle.layer for bundle in bundles] == [bundle.layer for bundle in models[first]]
        if run != first and (None in (run.seed, first.seed) or not same_layers):
            raise InputError(
                f"{models[first][0].folder} and {bundles[0].folder} are both of the system '{run.system}', so each "
                "needs a `seed` in meta.json, and each seed the same layers; or give them different `system` names"
            )


def group(bundles: list[tuple[Run, OwnBundle]]) -> dict[Run, list[OwnBundle]]:
    """Each run's bundles, lowest layer first."""
    models: dict[Run, list[OwnBundle]] = {}
    for run, bundle in bundles:
        models.setdefault(run, []).append(bundle)
    for run, layers in models.items():
        _require_one_bundle_a_layer(run, layers)
        layers.sort(key=lambda bundle: bundle.layer or 0)
    _require_like_seeds(models)
    return models
