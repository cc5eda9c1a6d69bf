"""Write a model's bundles."""

from nmt_neighbors.bundle.dump import dump
from nmt_neighbors.models.reading import read_text
from nmt_neighbors.models.sources import open_analysed
from nmt_neighbors.workflow.call import Call
from nmt_neighbors.workflow.jobs.encode import Encode


def run(job: Encode, call: Call) -> None:
    source, text = job.model(call.inputs["model"]), read_text(*call.inputs["text"])
    if job.run.is_decoder:
        pairs = zip(text, read_text(*call.inputs["source"]), strict=True)
        text = [translation._replace(source=original) for translation, original in pairs]
    identity = job.run.columns | {"language": job.run.language, "model_checksum": source.checksum()}
    model = open_analysed(source, job.run, call.device)
    dump(model, text, job.layers, identity, call.output("bundles"), job.dtype, bool(job.allow_bad_input))
