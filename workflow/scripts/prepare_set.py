"""Write a set that has its own sources."""

from nmt_neighbors.corpus.filters import Rules
from nmt_neighbors.corpus.prepare import prepare_set
from nmt_neighbors.corpus.sources import Source
from nmt_neighbors.workflow.call import Call


def run(call: Call, name: str, sources: list[Source], languages: list[str], filters: Rules) -> None:
    prepare_set(name, sources, languages, filters, call.folder / "corpus", call.threads)
