"""Read or generate a contrastive suite."""

from nmt_neighbors.contrastive.origin import Origin
from nmt_neighbors.contrastive.prepare import prepare
from nmt_neighbors.workflow.call import Call


def run(call: Call, origin: Origin) -> None:
    prepare(origin, call.inputs.get("heldout", []), call.inputs.get("train", []), call.output("suite"))
