"""The checks and measurements, in their order."""

import importlib.util
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from nmt_neighbors import devices
from nmt_neighbors.selftest import estimate
from nmt_neighbors.selftest.bench import MODELS, Bench
from nmt_neighbors.selftest.worker import Worker

_PACKAGES = {"faiss": "FAISS", "snakemake": "Snakemake", "spacy": "spaCy", "stanza": "Stanza"}


class Step(NamedTuple):
    name: str
    run: Callable[[], str]  # says what it saw, or raises Failure
    obstacle: str = ""  # why it is skipped


def _missing(module: str) -> str:
    return "" if importlib.util.find_spec(module) else f"{_PACKAGES.get(module, module)} is not installed"


class Plan:
    def __init__(self, bench: Bench, worker: Worker) -> None:
        self._bench, self._worker = bench, worker
        self.hours: dict[str, float] = {}  # of the paper preset, as far as they have been measured

    def _task(self, function: str, *arguments: str) -> Callable[[], str]:
        return partial(self._worker.call, f"selftest.{function}", self._bench, *arguments)

    def _kill_and_resume(self, arch: str) -> str:
        heartbeat = self._bench.folder / f"{arch}.heartbeat"
        self._worker.call(
            "selftest.training.train_until_killed", self._bench, arch, heartbeat, kill_when=heartbeat.exists
        )
        return self._task("training.check_resuming", arch)()

    def _with_gpus_free(self, function: str) -> str:
        """Run a check that starts its own processes. A GPU in exclusive mode admits only one at a time."""
        self._worker.stop()
        return self._task(function)()

    def device(self) -> Step:
        return Step("device", self._task("device.check_device"))

    def checks(self) -> Iterator[Step]:
        no_fairseq = _missing("fairseq")
        for arch in MODELS:
            yield Step(f"{arch}: train", self._task("training.check_training", arch), no_fairseq)
            yield Step(f"{arch}: kill and resume", partial(self._kill_and_resume, arch), no_fairseq)
        for kind, obstacle in (dict.fromkeys(MODELS, no_fairseq) | {"huggingface": _missing("transformers")}).items():
            yield Step(f"{kind}: dump states", self._task("inference.check_states", kind), obstacle)
            yield Step(f"{kind}: translate", self._task("inference.check_translations", kind), obstacle)
            yield Step(f"{kind}: score", self._task("inference.check_scores", kind), obstacle)
        yield Step("search: exact", self._task("searching.check_exact"))
        yield Step("search: FAISS", self._task("searching.check_faiss"), _missing("faiss"))
        yield Step("parse: spaCy", self._task("parsers.check_spacy"), _missing("spacy"))
        yield Step("parse: Stanza", self._task("parsers.check_stanza"), _missing("stanza"))
        one_gpu = "it needs two GPUs" if self._bench.device == "cuda" and len(devices.gpus()) < 2 else ""
        yield Step(
            "two processes", partial(self._with_gpus_free, "training.check_two_processes"), no_fairseq or one_gpu
        )
        yield Step("Snakemake", partial(self._with_gpus_free, "scheduling.check_snakemake"), _missing("snakemake"))

    def _training_speed(self, system: str) -> str:
        rate, peak_bytes = self._worker.call("selftest.speed.training", self._bench, system)
        self.hours[system] = estimate.training_hours(rate)
        return f"{rate:,.0f} target tokens a second; peak memory {peak_bytes / 1e9:.1f} GB"

    def _search_speed(self) -> str:
        rate, peak_bytes = self._worker.call("selftest.speed.search", self._bench)
        self.hours["search"] = estimate.search_hours(rate)
        return f"{rate / 1e6:,.0f} million pairs a second at 1,024 dimensions; peak memory {peak_bytes / 1e9:.1f} GB"

    def measurements(self) -> Iterator[Step]:
        yield Step("speed: search", self._search_speed)
        for system in ("lstm", "transformer"):
            yield Step(f"speed: the paper's {system}", partial(self._training_speed, system), _missing("fairseq"))
