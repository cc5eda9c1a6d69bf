"""Opening a model. A toolkit is imported only when one of its models is opened."""

from nmt_neighbors.errors import InputError
from nmt_neighbors.identity import Run, target_of
from nmt_neighbors.models.abilities import Encoder, Translator
from nmt_neighbors.models.sources import HuggingFaceFolder, Model, TrainedFolder


def open_model(source: Model, direction: str, device: str = "cpu") -> Encoder:
    if isinstance(source, HuggingFaceFolder) and source.prompt:
        from nmt_neighbors.models.prompted import open_prompted

        return open_prompted(source, direction, device)
    if isinstance(source, HuggingFaceFolder):
        from nmt_neighbors.models.huggingface_model import open_huggingface

        return open_huggingface(source, direction, device)
    from nmt_neighbors.models.fairseq_model import FairseqEncoder, FairseqTranslator

    files = source.files() if isinstance(source, TrainedFolder) else source
    kind = FairseqTranslator if target_of(direction) else FairseqEncoder
    return kind(files, direction, device, trained_here=files is not source)


def open_analysed(source: Model, run: Run, device: str = "cpu") -> Encoder:
    """The part of the model whose states the run is of."""
    model = open_model(source, run.direction, device)
    if not run.is_decoder:
        return model
    if not isinstance(model, Translator):
        raise InputError(
            f"{run.system} is to be a decoder, but its model has none that translates. A language model needs a "
            "`prompt`"
        )
    return model.decoder()


def open_for_target_side(source: Model, run: Run, device: str = "cpu") -> Encoder:
    """Open a model that is to read the translations too. Refuse one that was never trained to read their language."""
    fault = f"{run.system} does not read '{run.language}', so it cannot be analysed across languages"
    cure = "Give the system `across: false`"
    try:
        model = open_analysed(source, run, device)
    except InputError as error:
        raise InputError(f"{fault}. {cure}. In the direction {run.direction}, {error}") from error
    if not model.may_read_several_languages:
        raise InputError(f"{fault}: it translates only into that language. {cure}")
    return model
