"""Where a suite comes from."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Origin:
    """Where a suite comes from: `model`, `file`, or `source` and `reference` with `contrastive` or `key`."""

    direction: str
    model: Path | None = None  # spaCy's, with which the agreement suite is generated
    file: Path | None = None  # JSON
    source: Path | None = None
    reference: Path | None = None
    contrastive: Path | None = None
    key: Path | None = None  # of word senses
    type: str | None = None  # of the errors in `contrastive`
