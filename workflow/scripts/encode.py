"""Write a model's bundles."""

from nmt_neighbors.analysis import layout
from nmt_neighbors.bundle.dump import dump
from nmt_neighbors.identity import Run
from nmt_neighbors.models.opening import open_analysed, open_for_target_side
from nmt_neighbors.models.reading import read_text
from nmt_neighbors.models.sources import Pretrained, TrainedFolder
from nmt_neighbors.workflow.call import Call


def run(
    call: Call,
    model_run: Run,
    pretrained: Pretrained | None,
    allow_bad_input: bool,
    layers: list[int | str],
    dtype: str,
) -> None:
    source, text = pretrained or TrainedFolder(call.input("model")), read_text(*call.inputs["text"])
    if model_run.is_decoder:
        pairs = zip(text, read_text(*call.inputs["source"]), strict=False)  # a third language may end in empty lines
        text = [translation._replace(source=original) for translation, original in pairs]
    identity = model_run.columns | {"language": model_run.language, "model_checksum": source.checksum()}
    folder = call.output("bundles")
    is_target_side = folder != call.folder / layout.bundles(model_run)
    model = (open_for_target_side if is_target_side else open_analysed)(source, model_run, call.device)
    dump(model, text, layers, identity, folder, dtype, allow_bad_input, *call.inputs.get("earlier", []))
