"""The versions of what is stored. A release reads its own and every earlier one."""

import json
from pathlib import Path
from typing import Any

from nmt_neighbors.errors import InputError

BUNDLE_VERSION = 2
TABLE_VERSION = 1
INDEX_VERSION = 3  # of runs.json
RECORD_VERSION = 1
MANIFEST_VERSION = 4  # of written.json


def check_version(path: Path, stored: Any, known: int) -> None:
    if not isinstance(stored, int) or stored > known:
        raise InputError(f"{path} has format version {stored!r}, and this release reads up to {known}: upgrade")


def read_json(path: Path, known_version: int) -> dict[str, Any]:
    """An object that we stored with its `format_version`."""
    try:
        stored = json.loads(path.read_bytes())
        version = stored["format_version"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is cut short or damaged: delete it, and run the workflow, or `analyze`, again"
        ) from error
    check_version(path, version, known_version)
    return stored
