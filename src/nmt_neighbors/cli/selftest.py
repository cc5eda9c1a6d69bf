"""The subcommand `selftest`."""

import contextlib
import os
import shutil
import tempfile
import time
from argparse import Namespace
from collections import Counter
from pathlib import Path

from nmt_neighbors import devices
from nmt_neighbors.blocks import thread_count
from nmt_neighbors.errors import InputError
from nmt_neighbors.selftest import estimate
from nmt_neighbors.selftest.bench import Bench
from nmt_neighbors.selftest.plan import Plan, Step
from nmt_neighbors.selftest.worker import Failure, Worker

_ROW = "{:<32}{:<9}{:>7}  {}"


def _device(setting: str) -> str:
    if devices.wanted(setting):
        return "cuda"
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    return "cpu"


def _take(step: Step) -> str:
    """Run the step, print its row, and return its result."""
    started = time.monotonic()
    try:
        result, detail = ("skipped", step.obstacle) if step.obstacle else ("pass", step.run())
    except Failure as failure:
        result, detail = "FAIL", str(failure)
    seconds = "" if step.obstacle else f"{time.monotonic() - started:.0f}"
    print(_ROW.format(step.name, result, seconds, detail), flush=True)
    return result


def _print_estimate(hours: dict[str, float]) -> None:
    if {"lstm", "transformer", "search"} <= hours.keys():
        shares = ", ".join(f"{name} {hours[name]:,.1f}" for name in ("lstm", "transformer", "search"))
        print(f"\nThe paper preset would take about {sum(hours.values()):,.0f} hours on this device: {shares}.")
        print(f"That assumes {estimate.EPOCHS} epochs for each of its four models, and leaves out corpus and parsing.")


def _run(arguments: Namespace, folder: Path) -> Counter[str]:
    worker = Worker(folder / "selftest.log")
    plan = Plan(Bench(folder, _device(arguments.device), thread_count()), worker)
    steps = [*plan.checks(), *([] if arguments.no_speed else plan.measurements())]
    for word in arguments.only:
        if not any(word.lower() in step.name.lower() for step in steps):
            raise InputError(f"--only: no check has '{word}' in its name; they are {', '.join(s.name for s in steps)}")
    chosen = [step for step in steps if any(word.lower() in step.name.lower() for word in arguments.only or [""])]
    print(_ROW.format("Check", "Result", "Seconds", "Detail"))
    try:
        results = Counter([_take(plan.device())])
        if not results["FAIL"]:  # otherwise every check would fail for the same reason
            results.update(map(_take, chosen))
    finally:
        worker.stop()
    _print_estimate(plan.hours)
    return results


def selftest(arguments: Namespace) -> None:
    if arguments.keep and arguments.keep.exists():
        raise InputError(f"--keep {arguments.keep} exists already: name a new folder")
    started = time.monotonic()
    with contextlib.ExitStack() as cleanup:
        if arguments.keep:
            folder = arguments.keep.absolute()
            folder.mkdir(parents=True)
        else:
            folder = Path(tempfile.mkdtemp(prefix="nmt-neighbors-selftest-"))
            cleanup.callback(shutil.rmtree, folder)
        results = _run(arguments, folder)
        counts = f"{results['pass']} passed, {results['FAIL']} failed and {results['skipped']} skipped"
        print(f"\n{counts}, in {time.monotonic() - started:.0f} seconds.")
        if results["FAIL"]:
            cleanup.pop_all()
            raise InputError(f"the selftest failed; the tracebacks are in {folder / 'selftest.log'}")
