"""Write the training set, and the sets that are drawn from it."""

from nmt_neighbors.corpus.filters import Rules
from nmt_neighbors.corpus.prepare import split_train
from nmt_neighbors.corpus.sources import Source
from nmt_neighbors.workflow.call import Call


def run(call: Call, sources: list[Source], languages: list[str], filters: Rules, sizes: dict[str, int]) -> None:
    folder, others = call.folder / "corpus", call.inputs["others"]
    split_train(sources, languages, sizes, others, filters, folder, call.threads)
