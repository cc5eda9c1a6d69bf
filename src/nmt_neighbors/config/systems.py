"""The settings of a system. docs/configuration.md explains them."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from nmt_neighbors.config import values
from nmt_neighbors.config.values import BelowOne, Count, NotNegative, PathName, Positive, Section, Whole, one_of
from nmt_neighbors.models.prompt import placeholders
from nmt_neighbors.train.architectures import MODEL_DEFAULTS

KINDS = ("arch", "huggingface", "fairseq", "bundle", "control", "decoder")
Switch = Annotated[bool | None, AfterValidator(lambda given: given or None)]  # so that `false` reruns nothing


class Shape(Section):
    """Each architecture has some of these, with its own defaults: see `MODEL_DEFAULTS`."""

    embed_dim: Count | None = None
    hidden_dim: Count | None = None
    decoder_dim: Count | None = None
    ffn_dim: Count | None = None
    layers: Count | None = None
    heads: Count | None = None
    kernel: Count | None = None
    dropout: BelowOne | None = None
    normalize_before: bool | None = None
    tie_output: bool | None = None
    scaled: Switch = None


class TrainingSettings(Section):
    """These values make a model's key in the store, so a default must never change, not even from 0.0 to 0."""

    lr: Positive = 0.001
    schedule: Annotated[str, one_of("fixed", "inverse_sqrt")] = "fixed"
    warmup_updates: Whole = 0
    betas: Annotated[list[BelowOne], Field(min_length=2, max_length=2)] = [0.9, 0.999]
    epsilon: Positive = 1e-8
    clip_norm: NotNegative = 0.0
    label_smoothing: BelowOne = 0.0
    loss_per: Annotated[str, one_of("token", "sentence")] = "token"
    lr_decay: values.UpToOne = 1.0
    batch_sentences: Count | None = None
    batch_tokens: Count | None = None
    validate_every: Count = 1000
    max_updates: Whole | None = None
    patience: Count | None = None
    min_improvement: NotNegative = 0.0
    keep_updates: values.Distinct[Whole] = []
    processes: Count = 1
    precision: Annotated[str, one_of("auto", "mixed", "float32")] = "auto"


class ControlOf(Section):
    of: values.Name
    update: Whole = 0


class DecoderOf(Section):
    of: values.Name


def _valid_prompt(template: str) -> str:
    placeholders(template)
    return template


class HuggingFace(Section):
    model: PathName
    revision: str | None = None
    adapter: PathName | None = None
    prefix: str | None = None
    dtype: Annotated[str, one_of("float32", "bfloat16")] | None = None
    language_codes: dict[str, str] | None = None
    prompt: Annotated[str, AfterValidator(_valid_prompt)] | None = None
    chat: Switch = None
    gpus: Count | None = None


class Fairseq(Section):
    checkpoint: PathName
    source_dict: PathName
    target_dict: PathName
    bpe_codes: PathName | None = None
    sentencepiece_model: PathName | None = None
    target_sentencepiece_model: PathName | None = None
    lowercase: bool | None = None  # by default the dictionaries show this, and the next
    moses_escapes: bool | None = None
    lang_dict: PathName | None = None
    language_codes: dict[str, str] | None = None


class System(Section):
    """One entry of `systems`, with exactly one of the keys in `KINDS`."""

    arch: Annotated[str, one_of(*MODEL_DEFAULTS)] | None = None
    huggingface: (
        Annotated[HuggingFace, BeforeValidator(lambda given: {"model": given} if isinstance(given, str) else given)]
        | None
    ) = None
    fairseq: Fairseq | None = None
    bundle: Annotated[values.Many[PathName], values.NOT_EMPTY] | None = None
    control: ControlOf | None = None
    decoder: DecoderOf | None = None
    directions: values.Directions | None = None
    seeds: values.Seeds | None = None
    layers: values.Layers = ["top"]
    model: Shape | None = None
    training: TrainingSettings | None = None
    allow_bad_input: bool = False
    across: bool = True

    @model_validator(mode="after")
    def _fill_in_the_defaults_of_its_kind(self) -> Self:
        if self.bundle and "layers" not in self.model_fields_set:
            self.layers = ["all"]
        if self.arch:
            self.model = Shape(**MODEL_DEFAULTS[self.arch] | (self.model.as_dict() if self.model else {}))
            self.training = training = self.training or TrainingSettings()
            if training.max_updates == 0 and not (training.batch_sentences or training.batch_tokens):
                training.batch_tokens = 4096  # for its one validation
        return self

    def to_train(self) -> dict[str, Any]:
        """Return `arch`, `model` and `training` as plain values, which is how the store's keys hold them."""
        return self.model_dump(include={"arch", "model", "training"}, exclude_none=True)
