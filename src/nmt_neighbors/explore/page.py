"""Writing explorer.html, and the same page for a server."""

import base64
import gzip
import json
from pathlib import Path
from typing import Any

import jinja2

from nmt_neighbors.analysis.choose import first_seeds
from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.explore import shown
from nmt_neighbors.explore.sample import BYTES_IN_A_PAIR, Text
from nmt_neighbors.files import atomic

MAX_BYTES = 24_000_000


def render(name: str, data: dict[str, Any]) -> str:
    """The data go in as base64, so no text of the user's is ever read as markup."""
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.get_template("page.html.j2").render(name=name, data=base64.b64encode(packed).decode())


def write(analysis: Analysis, target: Path, max_bytes: int = MAX_BYTES) -> None:
    """Write explorer.html, with each system's first seed."""
    runs = shown.by_language(first_seeds(analysis.runs))
    texts = {language: Text(analysis, own, max_bytes // BYTES_IN_A_PAIR // len(runs)) for language, own in runs.items()}
    share = 1.0
    while True:
        data = {language: text.data(share) for language, text in texts.items()}
        page = render(analysis.index.name, shown.about(analysis) | {"texts": data})
        size = len(page.encode())
        if size <= max_bytes or all(len(text["places"]) == 1 for text in data.values()):
            return atomic.write_text(target, page)
        share *= 0.97 * (max_bytes / size) ** 1.3  # the sentences do not shrink as fast as the lists
