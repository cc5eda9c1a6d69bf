"""From a system's settings to a loaded model."""

from pathlib import Path
from typing import Any

from nmt_neighbors.encode.base import Model


def open_model(system: dict[str, Any], direction: str, device: str) -> Model:
    """`system` has one of `trained` (a folder), `fairseq` (files) or `huggingface` (with a `folder`)."""
    if "huggingface" in system:
        from nmt_neighbors.encode.huggingface_model import HuggingFaceModel

        return HuggingFaceModel(Path(system["huggingface"]["folder"]), system["huggingface"], direction, device)
    from nmt_neighbors.encode.fairseq_model import FairseqModel

    if "fairseq" in system:
        return FairseqModel(system["fairseq"], direction, device)
    return FairseqModel.trained(Path(system["trained"]), direction, device)
