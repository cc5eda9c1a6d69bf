"""A run's bundles, one for each layer. They share their tokens, embeddings and annotations.

Each kind of `Layers` has its layers' `numbers`, lowest first; `text`, a bundle without states of what they share; and
for the user's own bundles the `notes` of their validation and their `checksums`. `states(layer)` is a bundle without
tokens, and `validated(layer)` a whole one.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from nmt_neighbors.analysis.layout import Layer, layer_folder
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.bundle.folder import map_array, read_bundle, read_without_states
from nmt_neighbors.bundle.meta import STATES, TEXT_FILES, WORDS, read_meta
from nmt_neighbors.bundle.words import Words
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.checksums import Checksums, FileState
from nmt_neighbors.files.versions import BUNDLE_VERSION, read_json

ELSEWHERE = "elsewhere.json"  # in a run's folder of bundles, if they are the user's own and lie somewhere else
POOLED = "pooled.json"  # in a run's folder of words: what is known of the bundles that they were pooled from


def _states_in(folder: Path) -> Bundle:
    return Bundle(map_array(folder / STATES), pd.DataFrame(), meta=read_meta(folder))


class Encoded:
    """Bundles that the rule `encode` or `pool` wrote into the analysis."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        origin = read_json(folder / POOLED, BUNDLE_VERSION) if (folder / POOLED).exists() else {}
        self.notes: list[str] | None = origin.get("notes")
        self.checksums: dict[str, str] = origin.get("checksums", {})
        encoded = (int(path.name.removeprefix("layer-")) for path in folder.glob("layer-*"))
        self.numbers: list[Layer] = origin.get("layers") or [*sorted(encoded)]
        if not self.numbers:
            raise InputError(f"{folder} is gone: run the workflow again, with that folder as its target")

    @cached_property
    def text(self) -> Bundle:
        return read_without_states(self._folder / layer_folder(self.numbers[-1]))

    def states(self, layer: Layer) -> Bundle:
        return _states_in(self._folder / layer_folder(layer))

    def validated(self, layer: Layer) -> Bundle:
        return read_bundle(self._folder / layer_folder(layer), self.text)


class Elsewhere:
    """The user's own bundles, which the step `register` validated. They must still be as they were then."""

    def __init__(self, folder: Path) -> None:
        stored = read_json(folder / ELSEWHERE, BUNDLE_VERSION)
        self._folder = folder
        self._entries: dict[Layer, dict[str, Any]] = {entry["layer"]: entry for entry in stored["layers"]}
        self._checksums = Checksums()
        self.numbers = list(self._entries)
        self.notes: list[str] = stored["notes"]

    def _is_unchanged(self, path: Path, recorded: list[Any] | None) -> bool:
        if recorded is None or not path.is_file():
            return recorded is None and not path.exists()
        earlier = FileState(*recorded)
        return self._checksums.state(path, earlier).checksum == earlier.checksum

    def _unchanged(self, layer: Layer, names: Iterable[str]) -> Path:
        """The bundle's folder: where it was, or where it is if it was moved along with the analysis."""
        entry = self._entries[layer]
        for folder in (Path(entry["path"]), self._folder / entry["relative_path"]):
            if folder.is_dir() and all(self._is_unchanged(folder / name, entry["files"].get(name)) for name in names):
                return folder
        raise InputError(
            f"the bundle {entry['path']} has been changed, moved or deleted since it was analysed: "
            "put it back, or analyse it again"
        )

    @property
    def checksums(self) -> dict[str, str]:
        return {
            f"{entry['name']}/{file}": FileState(*state).checksum
            for entry in self._entries.values()
            for file, state in entry["files"].items()
        }

    @cached_property
    def text(self) -> Bundle:
        top = self.numbers[-1]
        return read_without_states(self._unchanged(top, {*TEXT_FILES, *self._entries[top]["files"].keys() & {WORDS}}))

    def states(self, layer: Layer) -> Bundle:
        return _states_in(self._unchanged(layer, (STATES, "meta.json")))

    def validated(self, layer: Layer) -> Bundle:
        return replace(self.states(layer), tokens=self.text.tokens)


class InMemory:
    """A validated bundle from the Python API, whose states are not written anywhere."""

    def __init__(self, bundle: Bundle) -> None:
        self.numbers: list[Layer] = [None]
        self.text = bundle
        self.notes: list[str] = []
        self.checksums: dict[str, str] = {}

    def states(self, layer: Layer) -> Bundle:
        return self.text

    def validated(self, layer: Layer) -> Bundle:
        return self.text


class InWords:
    """Bundles of tokens, seen as bundles of words without embeddings. Their states are pooled as they are read."""

    def __init__(self, tokens: Encoded | Elsewhere, language: str, pool: str) -> None:
        self._tokens, self._words = tokens, Words(replace(tokens.text, embeddings=None, vocab=None), language, pool)
        self.numbers, self.text = tokens.numbers, self._words.bundle
        self.notes, self.checksums = tokens.notes, tokens.checksums

    def states(self, layer: Layer) -> Bundle:
        return Bundle(self._words.pooled(self._tokens.states(layer).states), pd.DataFrame())

    def validated(self, layer: Layer) -> Bundle:
        return replace(self.states(layer), tokens=self.text.tokens)


Layers = Encoded | Elsewhere | InMemory | InWords


def open_layers(folder: Path) -> Encoded | Elsewhere:
    """Open a run's folder under `bundles/`, `targets/` or `words/`."""
    return Elsewhere(folder) if (folder / ELSEWHERE).exists() else Encoded(folder)
