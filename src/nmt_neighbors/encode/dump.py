"""Writing one bundle for each layer, a window of sentences at a time."""

import functools
import os
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors import atomic
from nmt_neighbors.encode.base import Model, batches
from nmt_neighbors.errors import InputError
from nmt_neighbors.formats import BUNDLE_VERSION
from nmt_neighbors.text import read_sentences

_WINDOW_PIECES = 30_000
_BATCH_PIECES = 3000


def choose_layers(asked: list[int | str], depth: int) -> list[int]:
    if "all" in asked:
        return list(range(depth + 1))
    layers = sorted({depth if layer == "top" else int(layer) for layer in asked})
    if layers[-1] > depth:
        raise InputError(f"layers: the encoder has layers 0 to {depth}, not {layers[-1]}")
    return layers


def _segment(model: Model, text: Path) -> tuple[pd.DataFrame, dict[str, int]]:
    split = functools.cache(model.split)
    counts = {"sentences": 0, "empty": 0, "too_long": 0}
    rows = []
    for number, words in enumerate(read_sentences(text)):
        tokens = [(number, piece, index, word) for index, word in enumerate(words) for piece in split(word)]
        outcome = "empty" if not tokens else "too_long" if len(tokens) > model.max_pieces else "sentences"
        counts[outcome] += 1
        if outcome == "sentences":
            rows += tokens
    if not rows:
        raise InputError(f"{text} has no sentence of 1 to {model.max_pieces} pieces")
    table = pd.DataFrame(rows, columns=["sentence", "token", "word_index", "word"])
    unknown = sum(count for piece, count in table["token"].value_counts().items() if not model.knows(piece))
    return table, counts | {"unknown_pieces": int(unknown)}


def _write_states(model: Model, tokens: pd.DataFrame, layers: list[int], paths: list[Path], dtype: str) -> None:
    starts = np.flatnonzero(np.diff(tokens["sentence"].to_numpy(), prepend=-1))
    bounds = np.column_stack([starts, np.append(starts[1:], len(tokens))])
    pieces = tokens["token"].tolist()
    with ExitStack() as stack:
        streams = [stack.enter_context(path.open("wb")) for path in paths]
        for window in np.split(bounds, np.flatnonzero(np.diff(starts // _WINDOW_PIECES)) + 1):
            sentences = [pieces[start:end] for start, end in window]
            states: list[dict[int, np.ndarray]] = [{} for _ in layers]
            for batch in batches(list(map(len, sentences)), _BATCH_PIECES):
                for found, arrays in zip(states, model.encode([sentences[i] for i in batch], layers), strict=True):
                    found.update(zip(batch, arrays, strict=True))
            for stream, found in zip(streams, states, strict=True):
                block = np.concatenate([found[index] for index in range(len(sentences))])
                if np.abs(block).max() > np.finfo(dtype).max:
                    raise InputError(f"this model's states are too large for {dtype}: set states.dtype to float32")
                block = block.astype(dtype)
                if not stream.tell():
                    header = {"descr": block.dtype.str, "fortran_order": False, "shape": (len(tokens), block.shape[1])}
                    np.lib.format.write_array_header_1_0(stream, header)
                stream.write(block.tobytes())


def _share(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def dump(
    model: Model, text: Path, asked: list[int | str], provenance: dict[str, Any], target: Path, dtype: str = "float32"
) -> None:
    """Write `target/layer-<n>/` for each layer."""
    layers = choose_layers(asked, model.depth)
    tokens, counts = _segment(model, text)
    vocabulary, embeddings = model.embeddings(set(tokens["token"].unique()))
    with atomic.replacing(target, folder=True) as scratch:
        first, *others = folders = [scratch / f"layer-{layer}" for layer in layers]
        for layer, folder in zip(layers, folders, strict=True):
            meta = {"format_version": BUNDLE_VERSION, **provenance, "layer": layer, "parts": model.parts(layer)}
            atomic.write_json(folder / "meta.json", meta | {"counts": counts, "notes": model.notes})
        tokens.to_parquet(first / "tokens.parquet")
        np.save(first / "embeddings.npy", embeddings)
        atomic.write_text(first / "vocab.txt", "".join(f"{piece}\n" for piece in vocabulary))
        for folder in others:
            for name in ("tokens.parquet", "embeddings.npy", "vocab.txt"):
                _share(first / name, folder / name)
        _write_states(model, tokens, layers, [folder / "states.npy" for folder in folders], dtype)
