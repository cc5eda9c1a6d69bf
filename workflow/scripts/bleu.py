"""Write the table of translation scores."""

from nmt_neighbors.report import bleu
from nmt_neighbors.workflow.call import Call


def run(call: Call) -> None:
    bleu.write(call.inputs["scores"], call.output("table"))
