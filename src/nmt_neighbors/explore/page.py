"""Writing explorer.html."""

import base64
import gzip
import json
from pathlib import Path

import jinja2

from nmt_neighbors import atomic
from nmt_neighbors.explore.reasons import REASONS
from nmt_neighbors.explore.sample import Language
from nmt_neighbors.search.problem import Settings
from nmt_neighbors.stored import StoredRun

MAX_BYTES = 24_000_000


def write(name: str, runs: list[StoredRun], settings: Settings, target: Path, max_bytes: int = MAX_BYTES) -> None:
    """Each system's first seed is shown. The data go in as base64, so no text of the user's is ever read as markup."""
    first: dict[str, dict[tuple[str, str], StoredRun]] = {}
    for run in runs:
        system, direction = run.identity["system"], run.identity["direction"]
        first.setdefault(direction.split("-")[0], {}).setdefault((system, direction), run)
    languages = {code: Language(list(some.values()), settings) for code, some in first.items()}
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    count = max(len(language.occurrences) for language in languages.values())
    while True:
        data = {"reasons": REASONS, "languages": {code: language.data(count) for code, language in languages.items()}}
        packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)
        page = environment.get_template("page.html.j2").render(name=name, data=base64.b64encode(packed).decode())
        if len(page) <= max_bytes or count == 1:
            return atomic.write_text(target, page)
        count = max(1, int(count * 0.9 * max_bytes / len(page)))
