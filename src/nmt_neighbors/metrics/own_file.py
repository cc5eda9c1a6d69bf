"""A user's metric as the config names it: a function in a file."""

import ast
import runpy
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from nmt_neighbors.errors import InputError, suggestion

Function = Callable[[pd.DataFrame], Any]


@dataclass(frozen=True)
class InFile:
    path: Path
    function: str

    def require_defined(self) -> None:
        """Look for it without running the file."""
        try:
            nodes = list(ast.walk(ast.parse(self.path.read_bytes())))
        except (SyntaxError, ValueError) as error:
            raise InputError(f"{self.path} is not valid Python: {error}") from error
        names = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        names |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        names |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
        if self.function not in names:
            raise InputError(f"{self.path} has no function '{self.function}'; {suggestion(self.function, names)}")

    def _failure(self, error: Exception) -> InputError:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(self.path)
        ]
        return InputError(f"{self.path}{f', line {lines[-1]}' if lines else ''}: {type(error).__name__}: {error}")

    def load(self) -> Function:
        """Return the function. Its failures name their line, since a job's traceback would bury it."""
        try:
            function = runpy.run_path(str(self.path))[self.function]
        except Exception as error:
            raise self._failure(error) from error

        def reporting(pairs: pd.DataFrame) -> Any:
            try:
                return function(pairs)
            except Exception as error:
                raise self._failure(error) from error

        return reporting
