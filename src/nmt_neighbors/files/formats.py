"""Tables on disk. docs/outputs.md describes the formats."""

import csv
import json
import re
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nmt_neighbors.errors import InputError
from nmt_neighbors.files import atomic
from nmt_neighbors.files.versions import TABLE_VERSION, check_version

_KEY = b"nmt_neighbors"
_NOT_READ_AS_TEXT = re.compile(r'["=@]|[-+](?![\d.]*$)')


def write_table(path: Path, frame: pd.DataFrame, **about: Any) -> None:
    """Write Parquet, with the format version and `about` in its metadata."""
    table = pa.Table.from_pandas(frame, preserve_index=False)
    metadata = {**table.schema.metadata, _KEY: json.dumps({"format_version": TABLE_VERSION, **about})}
    with atomic.replacing(path) as scratch:
        pq.write_table(table.replace_schema_metadata(metadata), scratch)


def read_table(path: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The frame and the `about` that `write_table` was given."""
    try:
        table = pq.ParquetFile(path).read()
    except FileNotFoundError as error:
        raise InputError(f"{path} is missing: run the workflow, or `analyze`, again") from error
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path} is cut short or damaged ({error}): delete it, and run the workflow, or `analyze`, again"
        ) from error
    about = json.loads(table.schema.metadata[_KEY])
    check_version(path, about.pop("format_version"), TABLE_VERSION)
    return table.to_pandas(), about


def about_table(path: Path) -> dict[str, Any]:
    """Return a table's `about` and its number of `rows`, without reading those; nothing for any other file."""
    try:
        metadata = pq.read_metadata(path)
        return json.loads((metadata.metadata or {})[_KEY]) | {"rows": metadata.num_rows}
    except (pa.ArrowException, OSError, KeyError):
        return {}


def _as_text(column: pd.Series) -> pd.Series:
    """A space keeps pandas from taking a cell for the start of a quoted field, and a spreadsheet for a formula."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    risky = [cell for cell in column.unique() if isinstance(cell, str) and _NOT_READ_AS_TEXT.match(cell)]
    return column.replace({cell: f" {cell}" for cell in risky}) if risky else column


def print_tsv(stream: TextIO, frame: pd.DataFrame) -> None:
    """A header, no quoting, and nothing in a cell that does not apply."""
    frame = pd.DataFrame({name: _as_text(column) for name, column in frame.items()})
    unquoted = {"quoting": csv.QUOTE_NONE, "quotechar": None}
    frame.to_csv(stream, sep="\t", index=False, float_format="%.8g", lineterminator="\n", **unquoted)


def write_tsv(path: Path, frame: pd.DataFrame) -> None:
    with atomic.writing(path) as stream:
        print_tsv(stream, frame)


def read_tsv(path: Path, types: dict[str, str]) -> pd.DataFrame:
    """What `write_tsv` wrote. Only an empty cell is missing, so a system may be called NA."""
    try:
        return pd.read_csv(
            path,
            sep="\t",
            dtype=types,
            quoting=csv.QUOTE_NONE,
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
        )
    except ValueError as error:
        raise InputError(
            f"{path} is not a table as nmt-neighbors writes it ({error}): delete it, and run the workflow, or "
            "`analyze`, again"
        ) from error
