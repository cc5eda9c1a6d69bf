"""Finding GPUs, and keeping concurrent jobs on different cards. Nothing here imports torch before a card is chosen."""

import contextlib
import functools
import logging
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from filelock import FileLock, Timeout

from nmt_neighbors.errors import InputError

_LOG = logging.getLogger(__name__)


@functools.cache
def _installed_cards() -> tuple[str, ...]:
    try:
        command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        return tuple(subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout.split())
    except (OSError, subprocess.SubprocessError):
        return ()


def cards() -> list[str]:
    """The NVIDIA cards that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None or not _installed_cards():
        return list(_installed_cards())
    return [card.strip() for card in visible.split(",") if card.strip() not in ("", "-1", "NoDevFiles")]


def search_has_gpu(engine: str) -> bool:
    return engine == "exact" or (engine == "faiss" and bool(list(metadata.distributions(name="faiss-gpu"))))


def shortage(count: int) -> str:
    return (
        f"{count} GPU(s) are asked for, but this machine shows {len(cards())}: "
        "set `device: cpu`, lower training.processes, or submit through a cluster profile"
    )


@contextlib.contextmanager
def reserve(count: int) -> Iterator[list[str]]:
    """Hold `count` cards that no other job of this user holds, waiting if need be. A killed job frees its own."""
    folder = Path(tempfile.gettempdir()) / f"nmt-neighbors-{os.getuid()}"
    folder.mkdir(exist_ok=True)
    while True:
        with contextlib.ExitStack() as held:
            chosen: list[str] = []
            for card in cards():
                with contextlib.suppress(Timeout):
                    held.enter_context(FileLock(folder / f"gpu-{card.replace('/', '-')}.lock", timeout=0))
                    chosen.append(card)
                if len(chosen) == count:
                    yield chosen
                    return
        time.sleep(1 + os.getpid() % 10 / 10)  # out of step with others that wait


def _require_cuda(library: str) -> None:
    module = __import__(library)
    if not (module.get_num_gpus() if library == "faiss" else module.cuda.is_available()):
        raise InputError(
            f"there is a GPU, but this build of {library} cannot use it: "
            "run `make install-gpu` with a CUDA build that suits the driver, or set `device: cpu`"
        )


@contextlib.contextmanager
def acquire(setting: str, count: int, scheduled: bool, library: str = "torch") -> Iterator[str]:
    """Yield "cuda" or "cpu" for a job that was planned with `count` GPUs. A scheduler has chosen the cards already."""
    if count and setting == "auto" and not cards():
        _LOG.warning("this node shows no GPU, so the job runs on the CPU; `device: gpu` makes that an error")
        count = 0
    if count > len(cards()):
        raise InputError(shortage(count))
    with contextlib.ExitStack() as held:
        if not (count and scheduled):
            os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(held.enter_context(reserve(count))) if count else ""
        if count:
            _require_cuda(library)
        yield "cuda" if count else "cpu"
