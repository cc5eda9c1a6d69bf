"""Finding GPUs, and keeping concurrent jobs on different GPUs. Nothing here imports torch before a GPU is chosen."""

import contextlib
import functools
import importlib
import itertools
import logging
import multiprocessing
import os
import platform
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from nmt_neighbors.errors import InputError

_LOG = logging.getLogger(__name__)
# What a scheduler sets when it gives a job GPUs: Slurm's, and Torque's.
_SCHEDULER_VARIABLES = ("SLURM_STEP_GPUS", "SLURM_JOB_GPUS", "SLURM_GPUS_ON_NODE", "PBS_GPUFILE")
_NO_GPU = ("", "-1", "NoDevFiles")
FALLBACK_NOTE = "No GPU is visible, so everything runs on the CPU (`device: gpu` makes that an error)."


class _Driver(NamedTuple):
    uuids: tuple[str, ...] = ()  # UUIDs, in the order of their indices
    failure: str = ""


@functools.cache
def _driver() -> _Driver:
    command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    try:
        answer = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60, check=False)
    except FileNotFoundError:
        return _Driver()
    except (OSError, subprocess.TimeoutExpired) as error:
        return _Driver(failure=f"nvidia-smi failed: {error}")
    if answer.returncode:
        message = " ".join(f"{answer.stdout} {answer.stderr}".split())
        return _Driver(failure=f'nvidia-smi failed with status {answer.returncode}: "{message}"')
    return _Driver(tuple(answer.stdout.split()))


def driver_failure() -> str:
    """The driver's own message, if it is installed and does not work."""
    return _driver().failure


def _named_gpus() -> list[str]:
    names = [name.strip() for name in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")]
    return list(itertools.takewhile(lambda name: name not in _NO_GPU, names))


def _uuid(name: str) -> str | None:
    """A GPU can be named by its index, or by the start of its UUID. A MIG slice has only one name."""
    installed = _driver().uuids
    if name.isdigit():
        return installed[int(name)] if int(name) < len(installed) else None
    if name.startswith("MIG-") and installed:
        return name
    matching = [uuid for uuid in installed if uuid.startswith(name)]
    return matching[0] if len(matching) == 1 else None


def gpus() -> list[str]:
    """The UUIDs of the NVIDIA GPUs that this process may use. Like CUDA, it stops at a name that is no GPU."""
    if "CUDA_VISIBLE_DEVICES" not in os.environ:
        return list(_driver().uuids)
    uuids = itertools.takewhile(bool, map(_uuid, _named_gpus()))
    return list(dict.fromkeys(map(str, uuids)))


def allotted(scheduled: bool) -> bool:
    """Whether a scheduler gave this process a GPU, and the user has not hidden it.

    In a job that we submitted, the scheduler is also who sets CUDA_VISIBLE_DEVICES.
    """
    by_scheduler = any(os.environ.get(name) for name in _SCHEDULER_VARIABLES)
    if scheduled:
        return by_scheduler or bool(_named_gpus())
    return by_scheduler and ("CUDA_VISIBLE_DEVICES" not in os.environ or bool(_named_gpus()))


def has_gpu_build(library: str | None) -> bool:
    """Return whether "torch" or "faiss" may use a GPU. Whether torch's build does shows only in a job."""
    return library == "torch" or (library == "faiss" and bool(list(metadata.distributions(name="faiss-gpu"))))


def _with_driver_failure(message: str) -> str:
    return f"{message}. {driver_failure()}" if driver_failure() else message


def shortage(count: int) -> str:
    return _with_driver_failure(
        f"{count} GPU(s) are asked for, but this machine shows {len(gpus())}: "
        "set `device: cpu`, lower training.processes, or submit through a cluster profile"
    )


def wanted(setting: str) -> bool:
    """Return whether `device` calls for GPUs on this machine. A failing driver must not send a run to the CPU."""
    has_a_sign_of_one = setting == "auto" and bool(gpus() or allotted(scheduled=False) or driver_failure())
    return setting == "gpu" or has_a_sign_of_one


def planned(setting: str, on_a_cluster: bool) -> bool:
    """Return whether jobs ask for GPUs. A submitting host cannot see those of the nodes."""
    return setting != "cpu" if on_a_cluster else wanted(setting)


@contextlib.contextmanager
def reserve(count: int) -> Iterator[list[str]]:
    """Hold `count` GPUs that no other job of this user holds, waiting if need be. A killed job frees its own."""
    folder = Path(tempfile.gettempdir()) / f"nmt-neighbors-{os.getuid()}"
    folder.mkdir(exist_ok=True)
    while True:
        with contextlib.ExitStack() as held:
            chosen: list[str] = []
            for uuid in gpus():
                with contextlib.suppress(Timeout):
                    held.enter_context(FileLock(folder / f"gpu-{uuid.replace('/', '-')}.lock", timeout=0))
                    chosen.append(uuid)
                if len(chosen) == count:
                    yield chosen
                    return
        time.sleep(1 + os.getpid() % 10 / 10)  # out of step with others that wait


def _torch_failure(count: int) -> str:
    """Run a kernel and return its error, if any. A build of torch may see a GPU and have no kernels for it."""
    import torch

    try:
        for index in range(count):
            ones = torch.ones(8, 8, device=f"cuda:{index}")
            if float((ones @ ones).sum()) != 8**3:
                return f"GPU {index} computed a wrong product"
    except (RuntimeError, AssertionError) as error:  # the second is from a build without CUDA
        return " ".join(str(error).split())
    return ""


def _failure(library: str, count: int) -> str:
    if library == "faiss":
        return "" if importlib.import_module("faiss").get_num_gpus() else "it finds no GPU"
    if count == 1:
        return _torch_failure(count)
    # Other processes will use these GPUs, and a GPU in exclusive mode admits only one at a time.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as helper:
        return helper.submit(_torch_failure, count).result()


def _require_usable(library: str, count: int) -> None:
    if not (failure := _failure(library, count)):
        return
    if len(gpus()) >= count:
        raise InputError(
            f"there is a GPU, but this build of {library} cannot use it ({failure}): "
            "run `make install-gpu` with a CUDA build that suits the GPU and its driver, or set `device: cpu`"
        )
    raise InputError(
        _with_driver_failure(
            f"the scheduler allotted {count} GPU(s) on {socket.gethostname()}, but the job cannot see them "
            f"({failure}). It fails rather than spend its time on the CPU; if the node is faulty, report or exclude it"
        )
    )


@contextlib.contextmanager
def acquire(setting: str, count: int, scheduled: bool, library: str = "torch") -> Iterator[str]:
    """Yield "cuda" or "cpu" for a job that was planned with `count` GPUs. A scheduler has chosen the GPUs already."""
    if count and not (scheduled and allotted(scheduled)):
        if setting == "auto" and not gpus() and not allotted(scheduled) and not driver_failure():
            _LOG.warning("%s", FALLBACK_NOTE)
            count = 0
        elif count > len(gpus()):
            raise InputError(shortage(count))
    with contextlib.ExitStack() as held:
        if not (count and scheduled):
            os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(held.enter_context(reserve(count))) if count else ""
        if count:
            _require_usable(library, count)
        yield "cuda" if count else "cpu"


def processor() -> str:
    with contextlib.suppress(OSError, IndexError):
        return re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return platform.processor() or platform.machine()
