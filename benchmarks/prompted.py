"""Scoring a contrastive suite with a prompted language model, beside one batched forward pass for each line.

    python benchmarks/prompted.py HuggingFaceTB/SmolLM2-135M-Instruct SUITE --entries 500

SUITE is a folder of three aligned English-German files, such as one of distil-lingeval's. Each way runs in a process
of its own, which loads the model before its time is taken.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch
import transformers

from nmt_neighbors.contrastive import aligned, suite
from nmt_neighbors.contrastive.scoring import score
from nmt_neighbors.download.assets import Cache
from nmt_neighbors.download.fetch import fetch_all
from nmt_neighbors.files.text import clean
from nmt_neighbors.models.huggingface_files import is_folder, weights_megabytes
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.sources import HuggingFaceFolder

# Model-written, and short. Longer examples would add to the baseline's time alone.
EXAMPLES = [
    ("The train is late again.", "Der Zug ist wieder verspätet."),
    ("We do not know the answer.", "Wir kennen die Antwort nicht."),
    ("She opened the window.", "Sie öffnete das Fenster."),
    ("Prices rose last year.", "Die Preise stiegen im letzten Jahr."),
    ("Who called the police?", "Wer hat die Polizei gerufen?"),
]
PROMPT = (
    "".join(f"English: {english}\nGerman: {german}\n" for english, german in EXAMPLES) + "English: {source}\nGerman:"
)
BATCH = 16
Result = tuple[list[float], float, float]  # the scores, the seconds, and the peak memory in MB


def result(scores: list[float], started: float) -> Result:
    return scores, time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def ours(source: HuggingFaceFolder, entries: list[suite.Entry]) -> Result:
    model, started = open_model(source, "en-de"), time.perf_counter()
    return result(score(model, entries, normalize=False), started)


@torch.no_grad()
def line_by_line(source: HuggingFaceFolder, entries: list[suite.Entry]) -> Result:
    """The lines are sorted by length, and no logits are made for the start that a batch's prompts cover."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(source.folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(source.folder, dtype=torch.float32)
    started, lines = time.perf_counter(), []
    for entry in entries:
        prompt = PROMPT.format(source=clean(entry["source"]))
        given = len(tokenizer(prompt).input_ids)
        lines += [(tokenizer(f"{prompt} {clean(target)}\n").input_ids, given) for target in suite.targets(entry)]
    order, scores = sorted(range(len(lines)), key=lambda index: len(lines[index][0])), [0.0] * len(lines)
    for first in range(0, len(order), BATCH):
        batch = order[first : first + BATCH]
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(lines[index][0]) for index in batch], batch_first=True)
        skipped = min(lines[index][1] for index in batch) - 1
        logits = model(ids, use_cache=False, logits_to_keep=ids.shape[1] - skipped).logits
        for index, own in zip(batch, logits, strict=True):
            row, given = lines[index]
            predictions = own[given - 1 - skipped : len(row) - 1 - skipped]
            scores[index] = float(
                torch.nn.functional.cross_entropy(predictions, torch.tensor(row[given:]), reduction="sum")
            )
    return result(scores, started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("suite", type=Path)
    parser.add_argument("--entries", type=int, default=500)
    options, cache = parser.parse_args(), Cache()
    folder = Path(options.model) if is_folder(options.model) else cache.huggingface(options.model, None)
    fetch_all(cache)
    source, entries = (
        HuggingFaceFolder(folder, prompt=PROMPT),
        aligned.pairs(*aligned.in_folder(options.suite))[: options.entries],
    )
    results = []
    for way in (ours, line_by_line):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            scores, seconds, peak = process.submit(way, source, entries).result()
        print(f"{way.__name__}: {len(scores)} lines in {seconds:.0f} s, with a peak of {peak:,.0f} MB", flush=True)
        results.append((np.array(scores), seconds))
    (our_scores, our_seconds), (their_scores, their_seconds) = results
    print(
        f"The weights take {weights_megabytes(source):,.0f} MB. Ours is {their_seconds / our_seconds:.1f} times as "
        "fast."
    )
    print(f"The scores differ by at most {np.abs(our_scores / their_scores - 1).max():.0e} of their size.")


if __name__ == "__main__":
    main()
