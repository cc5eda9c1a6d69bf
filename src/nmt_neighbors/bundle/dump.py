"""Writing one bundle for each layer of an encoder, a window of sentences at a time."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from nmt_neighbors.bundle import same_text
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.bundle.meta import STATES
from nmt_neighbors.bundle.write import write_without_states
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import atomic
from nmt_neighbors.models.abilities import Batching, Encoder
from nmt_neighbors.models.batches import batches, safe_batching
from nmt_neighbors.models.guard import InputCounts
from nmt_neighbors.models.reading import Reading, Sentence

_WINDOW_PIECES = 30_000  # within a window, sentences are sorted by length, so that batches hold little padding
_BATCH_PIECES = 3000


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


def _windows(readings: list[Reading]) -> Iterator[list[Reading]]:
    ends = np.cumsum([len(reading.ids) for reading in readings])
    for window in np.split(np.arange(len(readings)), np.flatnonzero(np.diff(ends // _WINDOW_PIECES)) + 1):
        yield [readings[index] for index in window]


def _encode_window(model: Encoder, readings: list[Reading], layers: list[int], batching: Batching) -> list[np.ndarray]:
    """For each layer, [tokens, dimensions] in the order of the text."""
    by_layer: list[dict[int, np.ndarray]] = [{} for _ in layers]
    lengths = [max(len(reading.ids), len(reading.source_ids)) for reading in readings]
    for batch in batches(lengths, _BATCH_PIECES, batching):
        encoded = model.encode([readings[index] for index in batch], layers)
        for by_sentence, states in zip(by_layer, encoded, strict=True):
            by_sentence.update(zip(batch, states, strict=True))
    return [np.concatenate([by_sentence[index] for index in range(len(readings))]) for by_sentence in by_layer]


def _append(stream: BinaryIO, states: np.ndarray, dtype: str, total_rows: int) -> None:
    """Append rows to an .npy file. Its header is written with the first rows, when their width is known."""
    if np.abs(states).max() > np.finfo(dtype).max:
        raise InputError(f"this model's states are too large for {dtype}: set states.dtype to float32")
    if not stream.tell():
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": (total_rows, states.shape[1])}
        np.lib.format.write_array_header_1_0(stream, header)
    stream.write(states.astype(dtype).tobytes())


def _write_states(model: Encoder, readings: list[Reading], paths: dict[int, Path], dtype: str) -> None:
    total_rows, batching = sum(len(reading.tokens) for reading in readings), safe_batching(model, readings)
    with ExitStack() as stack:
        streams = [stack.enter_context(path.open("wb")) for path in paths.values()]
        for window in _windows(readings):
            for stream, states in zip(streams, _encode_window(model, window, list(paths), batching), strict=True):
                _append(stream, states, dtype, total_rows)


def dump(
    model: Encoder,
    text: list[Sentence],
    asked: Sequence[int | str],
    identity: dict[str, Any],
    target: Path,
    dtype: str = "float32",
    allow_bad_input: bool = False,
) -> None:
    """Write `target/layer-<n>/` for each of the layers that are `asked` for. `identity` goes into meta.json."""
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
    about = {"text_digest": same_text.digest_of(words), "counts": counts, "notes": notes}
    with atomic.replacing(target, folder=True) as scratch:
        folders = {layer: scratch / f"layer-{layer}" for layer in layers}
        metas = {folders[layer]: identity | {"layer": layer, "parts": model.parts(layer)} | about for layer in layers}
        write_without_states(shared, metas)
        _write_states(model, list(readings.values()), {layer: folders[layer] / STATES for layer in layers}, dtype)
