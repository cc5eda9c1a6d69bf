"""Write fairseq's dictionaries and datasets."""

from nmt_neighbors.corpus.subwords import Segmenter
from nmt_neighbors.toolkit.binarize import binarize
from nmt_neighbors.workflow.call import Call


def run(call: Call, languages: list[str], lowercase: bool) -> None:
    binarize(call.folder / "corpus", languages, Segmenter(call.input("codes")), call.output("data"), lowercase)
