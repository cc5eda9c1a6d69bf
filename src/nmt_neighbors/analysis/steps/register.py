"""Taking a user's bundles into an analysis. They are validated and their places recorded; nothing is copied."""

import os
from pathlib import Path

import numpy as np

from nmt_neighbors.analysis.layers import ELSEWHERE
from nmt_neighbors.analysis.own_bundles import OwnBundle
from nmt_neighbors.analysis.steps import text as analysed_text
from nmt_neighbors.bundle import same_text
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import atomic
from nmt_neighbors.files.checksums import Checksums
from nmt_neighbors.files.versions import BUNDLE_VERSION

_HELD_OUT_CURE = ". If corpus.heldout is that text, give it with `tokenized: true`; with only bundles, leave it out"


def _what_differs(one: Bundle, other: Bundle) -> str | None:
    if not one.tokens.equals(other.tokens) or one.words != other.words:
        return "tokens"
    if one.trees != other.trees:
        return "trees"
    if one.vocab != other.vocab or not np.array_equal(np.asarray(one.embeddings), np.asarray(other.embeddings)):
        return "embeddings"
    return None


def _validate(layers: list[OwnBundle]) -> Bundle:
    """Returns the highest layer's bundle."""
    *lower, highest = layers
    top = read_bundle(highest.folder)
    for layer in lower:
        bundle = read_bundle(layer.folder)
        same_text.require_same({str(layer.folder): bundle.sentences(), str(highest.folder): top.sentences()})
        if what := _what_differs(bundle, top):
            raise InputError(
                f"{layer.folder} and {highest.folder} are layers of one model, but their {what} differ: give every "
                "layer the same files, or each its own `system` in meta.json"
            )
    return top


def register(layers: list[OwnBundle], text: Path, target: Path, final: Path | None = None) -> None:
    """Write `target`, the run's folder under `bundles/`. `final` is where that will be moved, if anywhere."""
    top = _validate(layers)
    own, whole = top.sentences(), {number: words for number, words in analysed_text.read(text).items() if words}
    notes = []
    if text.suffix != ".parquet":  # a gathered text is the bundles' own
        is_other_text = top.meta.get("text_digest") not in (None, same_text.digest_of(whole))
        same_text.require_same({str(layers[-1].folder): own, str(text): whole}, is_other_text, _HELD_OUT_CURE)
        if beyond := own.keys() - whole.keys():
            same_text.refuse({str(layers[-1].folder): own, str(text): whole}, min(beyond), _HELD_OUT_CURE)
    counted = isinstance(top.meta.get("counts"), dict)  # then it says itself what it left out
    if len(own) < len(whole) and not counted:
        notes.append(f"The bundle lacks {len(whole) - len(own)} of the text's {len(whole)} sentences.")

    entries = []
    for layer in layers:
        folder = layer.folder.resolve()
        entries.append(
            {
                "layer": layer.layer,
                "name": str(layer.folder),
                "path": str(folder),
                "relative_path": os.path.relpath(folder, (final or target).resolve()),
                "files": {path.name: Checksums().state(path) for path in layer.files},
            }
        )
    with atomic.replacing(target, folder=True) as scratch:
        atomic.write_json(scratch / ELSEWHERE, {"format_version": BUNDLE_VERSION, "layers": entries, "notes": notes})
