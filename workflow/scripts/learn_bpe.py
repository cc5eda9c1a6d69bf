"""Learn the BPE codes."""

from nmt_neighbors.corpus import subwords
from nmt_neighbors.workflow.call import Call


def run(call: Call, merges: int, lowercase: bool) -> None:
    subwords.learn(call.inputs["train"], merges, lowercase, call.output("codes"))
