"""Write the annotations that the held-out text brings."""

from nmt_neighbors.corpus import labels
from nmt_neighbors.corpus.sources import Source
from nmt_neighbors.files import formats
from nmt_neighbors.workflow.call import Call


def run(
    call: Call, language: str, sources: list[Source], languages: list[str], names: list[str] | None, limit: int | None
) -> None:
    table = labels.table(sources, languages, language, names, limit)
    formats.write_table(call.output("table"), table)
