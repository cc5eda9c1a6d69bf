"""Write fairseq's dictionaries and datasets."""

from nmt_neighbors.corpus.subwords import Segmenter
from nmt_neighbors.toolkit.binarize import binarize
from nmt_neighbors.workflow.call import Call
from nmt_neighbors.workflow.jobs.corpus import Binarize


def run(job: Binarize, call: Call) -> None:
    binarize(call.folder / "corpus", job.languages, Segmenter(call.input("codes")), call.output("data"), job.lowercase)
