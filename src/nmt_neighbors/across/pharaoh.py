"""Word alignments in the Pharaoh format: a line for each sentence pair, with links such as `2-3`."""

import itertools
import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from nmt_neighbors.across.links import LINK
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import atomic
from nmt_neighbors.files.text import clean, read_lines

_LINK = re.compile(r"([0-9]{1,8})([-p?])([0-9]{1,8})")


def lines_of(links: pd.DataFrame, lines: np.ndarray) -> Iterator[str]:
    """Yield the links of each of these sentence pairs."""
    marks = links["sure"].map({0: "p", 1: "-"}).astype(str) if "sure" in links else "-"
    texts = (links["source"].astype(str) + marks + links["target"].astype(str)).tolist()
    return (" ".join(texts[start:end]) for start, end in np.searchsorted(links["sentence"], lines[:, None] + [0, 1]))


def write(path: Path, links: pd.DataFrame, line_count: int) -> None:
    with atomic.writing(path) as stream:
        stream.writelines(f"{line}\n" for line in lines_of(links, np.arange(line_count)))


def read(path: Path, most_lines: int | None = None) -> tuple[pd.DataFrame, int]:
    """Return the links as they are written, with the column `sure`, and the number of lines."""
    numbers, line_count = array("q"), 0
    for line_count, line in enumerate(itertools.islice(read_lines(path), most_lines), 1):
        for text in clean(line).split():
            if not (link := _LINK.fullmatch(text)):
                raise InputError(
                    f"{path}, line {line_count}: '{text[:40]}' is no link. Write 2-3 for a sure link between source "
                    "word 2 and target word 3, and 2p3 or 2?3 for a possible one"
                )
            numbers.extend((line_count - 1, int(link[1]), int(link[3]), link[2] == "-"))
    links = pd.DataFrame(np.array(numbers, np.int64).reshape(-1, 4), columns=[*LINK, "sure"])
    return links.groupby(LINK, as_index=False).max(), line_count  # a link that is sure may be listed as possible too
