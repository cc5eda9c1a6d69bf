"""Look up the analysed text in a wordnet."""

from nmt_neighbors.analysis.layers import open_layers
from nmt_neighbors.analysis.steps.annotate import relate
from nmt_neighbors.lexicon.relations import open_lexicon
from nmt_neighbors.workflow.call import Call
from nmt_neighbors.workflow.jobs.annotate import Relations


def run(job: Relations, call: Call) -> None:
    brought = (open_layers(folder).text for folder in call.inputs["brought"])
    lexicon = open_lexicon(job.wordnet, job.language)
    annotations = call.inputs["annotations"] + call.inputs["gold"]
    relate(call.input("text"), job.language, annotations, brought, lexicon, call.output("table"))
