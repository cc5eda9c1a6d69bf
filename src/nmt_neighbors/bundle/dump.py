"""Writing one bundle for each layer of an encoder, a batch of sentences at a time."""

import itertools
import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from nmt_neighbors.blocks import each
from nmt_neighbors.bundle import same_text
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.bundle.folder import read_tokens
from nmt_neighbors.bundle.meta import STATES
from nmt_neighbors.bundle.write import write_without_states
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import atomic
from nmt_neighbors.models.abilities import Encoder
from nmt_neighbors.models.batches import batches, safe_batching
from nmt_neighbors.models.guard import InputCounts
from nmt_neighbors.models.reading import Reading, Sentence

_BATCH_PIECES = 1000  # with more, the system has to map fresh memory for each layer, which costs a CPU a tenth


def choose_layers(asked: Sequence[int | str], depth: int) -> list[int]:
    if "all" in asked:
        return list(range(depth + 1))
    layers = sorted({depth if layer == "top" else int(layer) for layer in asked})
    if layers[-1] > depth:
        raise InputError(f"layers: the encoder has layers 0 to {depth}, not {layers[-1]}")
    return layers


def read_all(model: Encoder, text: list[Sentence], fed: InputCounts) -> tuple[dict[int, Reading], dict[str, int]]:
    """Return the readings of the sentences that get states, by line, and the counts of what is left out."""
    readings: dict[int, Reading] = {}
    counts = {"empty": 0, "too_long": 0, "words_without_piece": 0}
    for line, sentence in enumerate(text):
        reading = model.reader.read(sentence) if sentence.words else Reading((), [])
        if reading is None:
            counts["too_long"] += 1
            continue
        if sentence.words:
            fed.add(sentence, reading)
        if reading.tokens:
            readings[line] = reading
            counts["words_without_piece"] += len(sentence.words) - len({token.word_index for token in reading.tokens})
        else:
            counts["empty"] += 1
    return readings, {"sentences": len(readings), **counts, "unknown_pieces": fed.counts["unknown"]}


def _write_rows(stream: BinaryIO, states: np.ndarray, first_row: int, total_rows: int, dtype: str) -> None:
    """Write rows at their place in an .npy file. Its header is written with the first, when their width is known."""
    if np.abs(states).max() > np.finfo(dtype).max:
        raise InputError(f"this model's states are too large for {dtype}: set states.dtype to float32")
    row_bytes = states.shape[1] * np.dtype(dtype).itemsize
    if not stream.tell():
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": (total_rows, states.shape[1])}
        np.lib.format.write_array_header_1_0(stream, header)
        stream.truncate(stream.tell() + total_rows * row_bytes)
    stream.seek((first_row - total_rows) * row_bytes, os.SEEK_END)
    stream.write(states.astype(dtype).tobytes())


def _write_states(model: Encoder, readings: list[Reading], paths: dict[int, Path], dtype: str) -> None:
    """The whole text is sorted by length, so that batches hold little padding."""
    *first_rows, total_rows = itertools.accumulate((len(reading.tokens) for reading in readings), initial=0)
    lengths = [max(len(reading.ids), len(reading.source_ids)) for reading in readings]
    with ExitStack() as stack:
        streams = [stack.enter_context(path.open("wb")) for path in paths.values()]

        def write(layer: tuple[BinaryIO, list[int], list[np.ndarray]]) -> None:
            stream, batch, by_sentence = layer
            for index, states in zip(batch, by_sentence, strict=True):
                _write_rows(stream, states, first_rows[index], total_rows, dtype)

        for batch in batches(lengths, _BATCH_PIECES, safe_batching(model, readings)):
            by_layer = model.encode([readings[index] for index in batch], list(paths))
            each(write, zip(streams, itertools.repeat(batch), by_layer))


def _has_the_same_states(folder: Path, model: Encoder, direction: str, tokens: pd.DataFrame) -> bool:
    """Return whether this bundle, of the same model and text, is what the model would give in this direction."""
    if not folder.is_dir():
        return False
    earlier = read_tokens(folder)
    is_same_input = earlier.meta["direction"] == direction or not model.is_told_the_target
    return is_same_input and earlier.tokens.equals(tokens)


def dump(
    model: Encoder,
    text: list[Sentence],
    asked: Sequence[int | str],
    identity: dict[str, Any],
    target: Path,
    dtype: str = "float32",
    allow_bad_input: bool = False,
    earlier: Path | None = None,
) -> None:
    """Write `target/layer-<n>/` for each of the layers that are `asked` for. `identity` goes into meta.json.

    `earlier` holds bundles in which the same model has read the same text. Their states are shared, if they serve.
    """
    layers, fed = choose_layers(asked, model.depth), InputCounts(model.reader, "the held-out text")
    readings, counts = read_all(model, text, fed)
    notes = fed.check(allow_bad_input) + model.notes
    if not readings:
        raise InputError("every sentence of the held-out text is empty, or too long for the model")
    rows = [
        (line, token.piece, token.word_index, text[line].words[token.word_index])
        for line, reading in readings.items()
        for token in reading.tokens
    ]
    tokens = pd.DataFrame(rows, columns=["sentence", "token", "word_index", "word"])
    vocab, embeddings = model.embeddings(set(tokens["token"].unique()))
    words = {line: sentence.words for line, sentence in enumerate(text)}
    shared = Bundle(np.empty((len(tokens), 0)), tokens, embeddings if vocab else None, vocab, words=words)
    about = {"depth": model.depth, "text_digest": same_text.digest_of(words), "counts": counts, "notes": notes}
    with atomic.replacing(target, folder=True) as scratch:
        folders = {layer: scratch / f"layer-{layer}" for layer in layers}
        metas = {folders[layer]: identity | {"layer": layer, "parts": model.parts(layer)} | about for layer in layers}
        write_without_states(shared, metas)
        shared_folders = {folder: earlier / folder.name for folder in folders.values()} if earlier else {}
        if earlier and all(
            _has_the_same_states(other, model, identity["direction"], tokens) for other in shared_folders.values()
        ):
            for folder, other in shared_folders.items():
                atomic.share(other / STATES, folder / STATES)
        else:
            _write_states(model, list(readings.values()), {layer: folders[layer] / STATES for layer in layers}, dtype)
