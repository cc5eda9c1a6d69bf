"""Store the user's word alignments of one direction."""

from pathlib import Path

from nmt_neighbors.across import gold
from nmt_neighbors.corpus.sources import Source
from nmt_neighbors.files import formats
from nmt_neighbors.workflow.call import Call


def run(
    call: Call, path: Path, first_index: int, sources: list[Source], languages: list[str], limit: int | None
) -> None:
    formats.write_table(call.output("table"), gold.of_corpus(path, first_index, sources, languages, limit))
