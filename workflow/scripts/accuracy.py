"""Write the table of contrastive accuracy."""

from nmt_neighbors.contrastive import results
from nmt_neighbors.identity import Run
from nmt_neighbors.workflow.call import Call


def run(call: Call, scorings: list[tuple[Run, str]], normalization: str) -> None:
    scores = dict(zip(scorings, call.inputs["scores"], strict=True))
    train = {path.suffix.removeprefix("."): path for path in call.inputs["train"]}
    results.write(call.inputs["suites"], scores, train, normalization, call.output("table"), call.output("stored"))
