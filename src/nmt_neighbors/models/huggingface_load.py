"""Loading a Hugging Face model without running any code that comes with it."""

from typing import Any

import torch

from nmt_neighbors.errors import InputError, import_extra
from nmt_neighbors.models.sources import HuggingFaceFolder

transformers = import_extra("transformers", "huggingface")
_UNSTATED_LIMIT = 1024


def load(source: HuggingFaceFolder) -> tuple[Any, Any]:
    """The tokenizer and the model."""
    folder, dtype = source.folder, getattr(torch, source.dtype or "float32")
    options = {"local_files_only": True, "trust_remote_code": False}
    try:
        config = transformers.AutoConfig.from_pretrained(folder, **options)
        kind = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModel
        if config.architectures and config.architectures[0].endswith("T5EncoderModel"):
            kind = transformers.AutoModelForTextEncoding
        model, report = kind.from_pretrained(folder, dtype=dtype, output_loading_info=True, **options)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
    except Exception as error:  # a damaged file raises its own reader's error, and the tokenizers' is a bare Exception
        raise InputError(
            f"{folder} does not hold a model and tokenizer that transformers can load ({type(error).__name__}: "
            f"{error}). If a file there is cut short or damaged, copy or download the folder again"
        ) from error
    # A pooler is not used, and sinusoidal positions are computed.
    missing = sorted(name for name in report["missing_keys"] if "pooler" not in name and "embed_positions" not in name)
    if missing:
        raise InputError(
            f"{folder} lacks {len(missing)} of its model's weights, such as {missing[0]}; they would be random"
        )
    if source.untrained:
        torch.manual_seed(1)
        generation = getattr(model, "generation_config", None)
        model = kind.from_config(config, dtype=dtype)
        model.generation_config = generation
    return tokenizer, model.eval()


def longest_input(tokenizer: Any, model: Any) -> int:
    """Return the model's longest input in pieces, with the special symbols."""
    limits = [tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", None)]
    positions = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    if getattr(positions, "padding_idx", None) is not None:  # RoBERTa and its kin count on from their padding's id
        limits.append(positions.num_embeddings - positions.padding_idx - 1)  # type: ignore[union-attr]
    # A tokenizer without a limit states an enormous one, and XLNet's config states -1.
    return min((limit for limit in limits if limit and 0 < limit < 1_000_000), default=_UNSTATED_LIMIT)
