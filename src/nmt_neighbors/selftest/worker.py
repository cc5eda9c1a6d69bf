"""A process that runs the checks, so that a crash, a hang or a spoilt CUDA context fails one check and not all."""

import importlib
import logging
import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from nmt_neighbors.errors import InputError
from nmt_neighbors.selftest.bench import WrongResult

_PATIENCE_SECONDS = 240


class Failure(Exception):
    """Why a check failed, in one line."""


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.killpg(0, signal.SIGKILL)


def _serve(connection: Connection, log: Path) -> None:
    os.setsid()  # so that the processes that it starts can be killed with it
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Otherwise the locks that libraries make on import are named semaphores, which a killed process leaves behind.
    multiprocessing.set_start_method("fork", force=True)
    with log.open("a", encoding="utf-8") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    while True:
        task, arguments = connection.recv()
        module, function = task.rsplit(".", 1)
        try:
            run = getattr(importlib.import_module(f"nmt_neighbors.{module}"), function)
            connection.send(run(*arguments))
        except Exception as error:
            traceback.print_exc()
            kind = "" if isinstance(error, WrongResult | InputError) else f"{type(error).__name__}: "
            connection.send(Failure(kind + " ".join(str(error).split())))


class Worker:
    """A task is a function's name within the package, so that the caller need not import what it needs."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self._process: Any = None

    def stop(self) -> None:
        """Kill the process, as a scheduler would. The next task starts a new one."""
        if self._process:
            try:
                os.killpg(self._process.pid, signal.SIGKILL)
            except ProcessLookupError:  # it has ended, or has not made its group yet
                self._process.kill()
            self._process.join()
            self._process = None

    def _answer(self, enough: Callable[[], bool]) -> Any:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._connection.poll(0.005):
            if enough():
                return None
            if time.monotonic() > deadline:
                return Failure(f"it gave no answer in {_PATIENCE_SECONDS} seconds")
        try:
            return self._connection.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            return Failure(f"its process ended with status {self._process.exitcode}")

    def call(self, task: str, *arguments: Any, kill_when: Callable[[], bool] | None = None) -> Any:
        if not self._process:
            context = multiprocessing.get_context("spawn")
            self._connection, other_end = context.Pipe()
            self._process = context.Process(target=_serve, args=(other_end, self._log))
            self._process.start()
            other_end.close()
        self._connection.send((task, arguments))
        answer = self._answer(kill_when or (lambda: False))
        if kill_when or isinstance(answer, Failure):
            self.stop()
        if isinstance(answer, Failure):
            raise answer
        return answer
