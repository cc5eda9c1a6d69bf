"""Runs one job: `launch.py ORDER SCRIPT LOG THREADS GPUS MINUTES`. The order is the file of `Directives.launch`."""

import contextlib
import errno
import gc
import importlib.util
import inspect
import json
import logging
import os
import resource
import runpy
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Order = dict[str, Any]


def _import_this_copy() -> None:
    """Import the package from its folder, since a conda environment does not have it installed."""
    package = Path(__file__).parents[1]
    spec = importlib.util.spec_from_file_location("nmt_neighbors", package / "__init__.py")
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])


def _limit_threads(threads: int) -> None:
    """Set the variables that libraries read when they are imported."""
    for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)


@contextlib.contextmanager
def _recording(order: Order) -> Iterator[None]:
    """The outputs have records only if the job succeeds. Its inputs count as they were when it began."""
    from nmt_neighbors.files.records import Records

    records = Records(Path(order["folder"]))
    inputs, outputs = (records.names_of(sum(order[files].values(), [])) for files in ("inputs", "outputs"))
    for output in outputs:
        records.remove(output)
    read = records.checksums(inputs)
    yield
    for output in outputs:
        records.add(output, order["script"], order["wildcards"], order["recipe"], read)


def _run_script(script: str, order: Order, log: Path, device: str) -> None:
    from pydantic import TypeAdapter

    from nmt_neighbors.files.locations import WORKFLOW
    from nmt_neighbors.workflow.call import Call

    def paths(files: dict[str, list[str]]) -> dict[str, list[Path]]:
        return {name: list(map(Path, some)) for name, some in files.items()}

    # Otherwise the job would follow the code of one script, and run another.
    assert Path(script).stem == order["script"], f"the rule describes a job for {order['script']}.py, not {script}"
    run = runpy.run_path(str(WORKFLOW / script))["run"]
    _, *parameters = inspect.signature(run).parameters.values()
    arguments = [TypeAdapter(each.annotation).validate_python(order["arguments"][each.name]) for each in parameters]
    gc.freeze()
    gc.enable()
    if "pyarrow" in sys.modules:
        sys.modules["pyarrow"].set_cpu_count(order["threads"])
    inputs, outputs, folder = paths(order["inputs"]), paths(order["outputs"]), Path(order["folder"])
    run(Call(inputs, outputs, folder, log, order["threads"], order["runtime"], device), *arguments)


def _usage(order: Order, device: str, seconds: float) -> dict[str, Any]:
    from nmt_neighbors.devices import processor

    processes = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return {
        "rule": order["script"],
        "job": " ".join(order["wildcards"].values()),
        "device": device,
        "processor": processor(),
        "threads": order["threads"],
        "seconds": round(seconds, 1),
        "cpu_seconds": round(sum(used.ru_utime + used.ru_stime for used in processes), 1),
        "peak_mb": max(used.ru_maxrss for used in processes) // (2**20 if sys.platform == "darwin" else 2**10),
    }


def _run(script: str, log: Path, order: Order) -> None:
    # Imports make millions of objects that last, and looking for garbage among them takes a third of their time.
    gc.disable()
    started = time.monotonic()
    _limit_threads(order["threads"])
    os.environ.setdefault("TQDM_MININTERVAL", "10")
    from nmt_neighbors import devices
    from nmt_neighbors.files import atomic

    usage_file = log.with_suffix(".usage.json")
    usage_file.unlink(missing_ok=True)
    with (
        _recording(order),
        devices.acquire(**order["device"], count=order["gpus"], library=order["gpu_library"]) as device,
    ):
        _run_script(script, order, log, device)
    gc.freeze()  # likewise at the exit
    atomic.write_json(usage_file, _usage(order, device, time.monotonic() - started))


def main() -> int:
    from nmt_neighbors.errors import InputError
    from nmt_neighbors.files.locations import PROGRESS_VARIABLE

    order, script, log = json.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2], Path(sys.argv[3])
    order |= dict(
        zip(("threads", "gpus", "runtime"), map(int, sys.argv[4:]), strict=True), script=order["recipe"]["script"]
    )
    terminal, has_terminal = os.fdopen(os.dup(2), "w"), PROGRESS_VARIABLE not in os.environ
    if order["script"] != "download" or not has_terminal:  # a download shows its progress
        with log.open("a", encoding="utf-8") as stream:
            os.dup2(stream.fileno(), 1)
            os.dup2(stream.fileno(), 2)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    logging.getLogger("faiss").setLevel(logging.WARNING)  # it reports each build that it looks for
    try:
        _run(script, log, order)
        return 0
    except InputError as error:
        message = f"Error: {error}"
    except Exception as error:
        message = traceback.format_exc()
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            message = "Error: the disk is full. Make room and run again; nothing is lost"
    print(message, file=terminal, flush=True)
    with contextlib.suppress(OSError), log.open("a", encoding="utf-8") as stream:
        print(f"\n{message}", file=stream)
    return 1


if __name__ in ("__main__", "__mp_main__"):  # the second in a spawned training process
    _import_this_copy()
if __name__ == "__main__":
    sys.exit(main())
