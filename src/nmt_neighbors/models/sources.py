"""Where a model comes from."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from nmt_neighbors.files import digest
from nmt_neighbors.files.checksums import Checksums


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
    lang_dict: Path | None = None  # of a multilingual model that was trained with --lang-dict
    language_codes: dict[str, str] | None = None
    untrained: bool = False  # the architecture with new random weights, as a control

    def checksum(self) -> str:
        return digest.of_value([digest.of_file(path) for path in vars(self).values() if isinstance(path, Path)])


@dataclass(frozen=True)
class HuggingFaceFolder:
    folder: Path
    prefix: str = ""
    language_codes: dict[str, str] = field(default_factory=dict)
    dtype: str | None = None  # float32 if it is not set
    untrained: bool = False
    adapter: Path | None = None
    name: str | None = None  # on the hub, if the folder was downloaded
    prompt: str | None = None
    chat: bool | None = None
    gpus: int = field(default=1, compare=False)  # it changes no result

    def checksum(self) -> str:
        own = Checksums().of(self.folder)
        return digest.of_value([own, Checksums().of(self.adapter)]) if self.adapter else own


@dataclass(frozen=True)
class TrainedFolder:
    """What the rule `train` or `control` wrote."""

    folder: Path

    def checksum(self) -> str:
        return digest.of_file(self.folder / "model.pt")

    def files(self) -> FairseqFiles:
        return FairseqFiles(
            checkpoint=self.folder / "model.pt",
            source_dict=self.folder / "source.dict",
            target_dict=self.folder / "target.dict",
            bpe_codes=self.folder / "bpe.codes",
            lowercase=json.loads((self.folder / "training.json").read_bytes())["lowercase"],
        )


Pretrained = FairseqFiles | HuggingFaceFolder
Model = Pretrained | TrainedFolder
