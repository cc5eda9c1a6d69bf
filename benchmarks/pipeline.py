"""A fresh run of the workflow, from a text to both pages, beside the model's bare forward pass over that text.

    python benchmarks/pipeline.py google-bert/bert-base-multilingual-cased ntrex.en.gz --work scratch
    python benchmarks/pipeline.py google-bert/bert-base-multilingual-cased ten-times.en --work scratch --sample 20000

The downloads are made first. The forward pass is transformers' own, in sorted batches of 32, with the model loaded.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import torch
import transformers
import yaml

from nmt_neighbors.blocks import pieces, thread_count
from nmt_neighbors.download.assets import Cache
from nmt_neighbors.models.huggingface_files import is_folder

ROOT = Path(__file__).parents[1]
BATCH = 32


def workflow_seconds(work: Path, *targets: str) -> float:
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"), "--quiet", "all"]
    started = time.perf_counter()
    subprocess.run(
        [*command, "--configfile", "config.yaml", f"--cores={thread_count()}", *targets], cwd=work, check=True
    )
    return time.perf_counter() - started


@torch.no_grad()
def forward_seconds(folder: Path, lines: list[str]) -> float:
    tokenizer, model = (
        transformers.AutoTokenizer.from_pretrained(folder),
        transformers.AutoModel.from_pretrained(folder),
    )
    started = time.perf_counter()
    lines = sorted(lines, key=lambda line: len(tokenizer(line).input_ids))
    for batch in pieces(len(lines), BATCH):
        model(**tokenizer(lines[batch], padding=True, return_tensors="pt"), output_hidden_states=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("text", type=Path, help="English, a sentence in each line")
    parser.add_argument("--work", type=Path, required=True, help="the run goes into a new folder in this one")
    parser.add_argument("--sample", type=int)
    transformers.logging.set_verbosity_error()
    options, cache = parser.parse_args(), Cache()
    folder = Path(options.model).resolve() if is_folder(options.model) else cache.huggingface(options.model, None)
    config = {
        "name": "pipeline",
        "directions": ["en"],
        "corpus": {"heldout": [{"files": {"en": str(options.text.resolve())}}]},
        "systems": {
            "model": {"huggingface": str(folder) if is_folder(options.model) else options.model, "layers": "all"}
        },
        "neighbors": {"sample": options.sample},
        "downloads": {"cache": str(cache.folder.resolve())},
    }
    options.work.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(dir=options.work))
    (work / "config.yaml").write_text(yaml.safe_dump(config))

    workflow_seconds(work, "--", "downloads")
    ours = workflow_seconds(work)
    jobs = pd.DataFrame(json.loads(path.read_bytes()) for path in work.glob("results/*/logs/**/*.usage.json"))
    print(jobs.set_index("rule")[["threads", "seconds", "cpu_seconds", "peak_mb"]].sort_values("seconds"), flush=True)
    bare = forward_seconds(folder, (work / "results/pipeline/corpus/plain/heldout.en").read_text("utf-8").splitlines())
    print(f"The run took {ours:.0f} s and the forward pass {bare:.0f} s: {ours / bare:.2f} times as long.")
    print(f"No job passed {jobs['peak_mb'].max():,} MB. The results are in {work}.")


if __name__ == "__main__":
    main()
