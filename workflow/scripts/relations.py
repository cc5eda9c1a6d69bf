"""Look up the analysed text in a wordnet."""

from nmt_neighbors.analysis.layers import open_layers
from nmt_neighbors.analysis.steps.annotate import relate
from nmt_neighbors.lexicon.choice import Wordnet
from nmt_neighbors.lexicon.relations import open_lexicon
from nmt_neighbors.workflow.call import Call


def run(call: Call, language: str, wordnet: Wordnet) -> None:
    own = (open_layers(folder).text for folder in call.inputs["own_bundles"])
    lexicon = open_lexicon(wordnet, language)
    annotations = call.inputs["annotations"] + call.inputs["gold"]
    relate(call.input("text"), language, annotations, own, lexicon, call.folder)
