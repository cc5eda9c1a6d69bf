"""Write the held-out text in one further language."""

import shutil
import tempfile
from pathlib import Path

from nmt_neighbors.corpus.filters import Rules
from nmt_neighbors.corpus.prepare import prepare_set
from nmt_neighbors.corpus.sources import Source
from nmt_neighbors.workflow.call import Call


def run(call: Call, sources: list[Source], languages: list[str], filters: Rules) -> None:
    """The new language is the last. It is read beside the first language, so that unequal lengths show."""
    with tempfile.TemporaryDirectory(prefix=".partial.", dir=call.folder) as scratch:
        prepare_set("heldout", sources, languages, filters, Path(scratch), call.threads)
        for output, name in {"text": "heldout", "plain": "plain/heldout"}.items():
            shutil.move(Path(scratch, f"{name}.{languages[-1]}"), call.output(output))
