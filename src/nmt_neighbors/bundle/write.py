"""Writing all of a model's bundles but their states."""

from pathlib import Path
from typing import Any

import numpy as np

from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.bundle.meta import WORDS
from nmt_neighbors.files import atomic
from nmt_neighbors.files.versions import BUNDLE_VERSION


def _write_lines(path: Path, lines: list[str]) -> None:
    atomic.write_text(path, "".join(f"{line}\n" for line in lines))


def write_without_states(text: Bundle, metas: dict[Path, dict[str, Any]]) -> None:
    """Write the files that the layers share, once, and the meta.json of each folder in `metas`."""
    first, *others = metas
    first.mkdir(parents=True)
    text.tokens.to_parquet(first / "tokens.parquet")
    if text.embeddings is not None and text.vocab is not None:
        np.save(first / "embeddings.npy", text.embeddings)
        _write_lines(first / "vocab.txt", text.vocab)
    if text.words is not None:
        _write_lines(first / WORDS, [" ".join(text.words.get(line, ())) for line in range(max(text.words) + 1)])
    if text.trees is not None:
        _write_lines(first / "trees.ptb", [tree or "(())" for tree in text.trees])
    for path in list(first.iterdir()):
        for folder in others:
            atomic.share(path, folder / path.name)
    for folder, meta in metas.items():
        atomic.write_json(folder / "meta.json", meta | {"format_version": BUNDLE_VERSION})
