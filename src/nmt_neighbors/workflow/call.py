"""What a script is handed beside its settings: the rule's files, and what it was granted."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Call:
    inputs: dict[str, list[Path]]  # by their names in the rule
    outputs: dict[str, list[Path]]
    folder: Path  # results/<name>
    log: Path
    threads: int
    runtime: int  # minutes
    device: str  # "cuda" or "cpu"

    def input(self, name: str) -> Path:
        (path,) = self.inputs[name]
        return path

    def output(self, name: str) -> Path:
        (path,) = self.outputs[name]
        return path


def error_in(log: Path) -> str:
    """Return the message with which a job's log ends, if it ends with one of ours."""
    text = log.read_text("utf-8", "replace") if log.exists() else ""
    _, has_error, message = f"\n{text}".rpartition("\nError: ")
    return message.strip() if has_error else ""
