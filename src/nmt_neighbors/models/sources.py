"""Where a model comes from. A toolkit is imported only when one of its models is opened."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from nmt_neighbors.errors import InputError
from nmt_neighbors.files import digest
from nmt_neighbors.files.checksums import Checksums
from nmt_neighbors.identity import Run, target_of
from nmt_neighbors.models.abilities import Encoder, Translator


@dataclass(frozen=True)
class FairseqFiles:
    checkpoint: Path
    source_dict: Path
    target_dict: Path
    bpe_codes: Path | None = None  # None for a model of whole words
    sentencepiece_model: Path | None = None  # in the place of Moses and BPE
    target_sentencepiece_model: Path | None = None  # if the target language has its own
    lowercase: bool | None = None  # None if the dictionary is to show it, and likewise `moses_escapes`
    moses_escapes: bool | None = None
    untrained: bool = False  # the architecture with new random weights, as a control

    def checksum(self) -> str:
        return digest.of_value([digest.of_file(path) for path in vars(self).values() if isinstance(path, Path)])

    def open(self, direction: str, device: str = "cpu", *, trained_here: bool = False) -> Encoder:
        from nmt_neighbors.models.fairseq_model import FairseqEncoder, FairseqTranslator

        kind = FairseqTranslator if target_of(direction) else FairseqEncoder
        return kind(self, direction, device, trained_here)


@dataclass(frozen=True)
class HuggingFaceFolder:
    folder: Path
    prefix: str = ""
    language_codes: dict[str, str] = field(default_factory=dict)
    dtype: str | None = None  # float32 if it is not set
    untrained: bool = False

    def checksum(self) -> str:
        return Checksums().of(self.folder)

    def open(self, direction: str, device: str = "cpu") -> Encoder:
        from nmt_neighbors.models import huggingface_model

        return huggingface_model.open_model(self, direction, device)


@dataclass(frozen=True)
class TrainedFolder:
    """What the rule `train` or `control` wrote."""

    folder: Path

    def checksum(self) -> str:
        return digest.of_file(self.folder / "model.pt")

    def open(self, direction: str, device: str = "cpu") -> Encoder:
        files = FairseqFiles(
            checkpoint=self.folder / "model.pt",
            source_dict=self.folder / "source.dict",
            target_dict=self.folder / "target.dict",
            bpe_codes=self.folder / "bpe.codes",
            lowercase=json.loads((self.folder / "training.json").read_bytes())["lowercase"],
        )
        return files.open(direction, device, trained_here=True)


Pretrained = FairseqFiles | HuggingFaceFolder
Model = Pretrained | TrainedFolder


def open_analysed(source: Model, run: Run, device: str = "cpu") -> Encoder:
    """The part of the model whose states the run is of."""
    model = source.open(run.direction, device)
    if not run.is_decoder:
        return model
    if not isinstance(model, Translator):
        raise InputError(
            f"{run.system} is to be a decoder, but its model has none that translates. A decoder-only language model "
            "is given as a system of its own, with `huggingface`"
        )
    return model.decoder()
