"""The threads, memory and time that a job asks for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from nmt_neighbors.files.checksums import files_in
from nmt_neighbors.models.huggingface_files import weights_megabytes
from nmt_neighbors.models.sources import HuggingFaceFolder, Pretrained
from nmt_neighbors.search.engines import ENGINES
from nmt_neighbors.search.settings import Settings

_CUDA_MB = 3000  # of the host's memory, for each process that loads CUDA's libraries
_COMPRESSED = (".gz", ".bz2", ".xz")


def megabytes(paths: Iterable[str | Path]) -> float:
    """What exists of these files and folders. Compressed text counts as about what it unpacks to."""
    files = (file for path in paths for file in files_in(Path(path)))
    return sum(file.stat().st_size * (3 if file.suffix in _COMPRESSED else 1) for file in files) / 1e6


@dataclass(frozen=True)
class Need:
    """A pair is a resource's base amount, and what a gigabyte of input adds to it."""

    mem_mb: tuple[int, float]
    runtime: tuple[int, float]  # minutes
    threads: tuple[int, float] = (1, 0)
    gpus: int = 0  # that the job can use
    gpu_library: str | None = "torch"
    on_a_gpu: "Need | None" = None  # if it is another there
    more_memory: Callable[[float], float] = lambda input_megabytes: 0

    def amount(self, resource: str, input_megabytes: float, attempt: int, gpus: int) -> int:
        """Return the amount of one of the first three. Memory and time double with each attempt."""
        base, per_gigabyte = getattr(gpus and self.on_a_gpu or self, resource)
        needed = int(base + per_gigabyte * input_megabytes / 1000)
        if resource == "threads":
            return max(needed, gpus)
        if resource == "mem_mb":
            needed += int(self.more_memory(input_megabytes)) + gpus * _CUDA_MB
        return needed * 2 ** min(attempt - 1, 10)


def of_search(settings: Settings, states_dtype: str) -> Need:
    engine = ENGINES[settings.search]

    def vectors(input_megabytes: float) -> float:
        in_float32 = input_megabytes * (2.4 if states_dtype == "float16" else 1.2)
        return in_float32 if engine.holds_all_states else min(2 * in_float32, settings.memory_mb)

    on_a_gpu, gpus = Need((1500, 200), (20, 4), threads=(1, 0.5)), int(bool(engine.gpu_library))
    return Need((1500, 200), (20, 100), (1, 4), gpus, engine.gpu_library, on_a_gpu, vectors)


def of_model(model: Pretrained | None, mem_mb: tuple[int, float], runtime: tuple[int, float]) -> Need:
    """Return the need of a job that runs a model. That of a Hugging Face model follows its loaded weights."""
    need = Need(mem_mb, runtime, threads=(1, 8), gpus=1)
    if not isinstance(model, HuggingFaceFolder):
        return need

    def weights_and_text(input_megabytes: float) -> float:
        """It is asked again just before the job, when a download has arrived."""
        return 1.25 * weights_megabytes(model) + mem_mb[1] / 1000 * max(0, input_megabytes - megabytes([model.folder]))

    return replace(need, mem_mb=(4000, 0), gpus=model.gpus, more_memory=weights_and_text)
