"""The architectures that can be trained: their settings, and what those mean to fairseq.

The completed settings are part of a model's key in the store, so a default here must never change.
"""

from typing import Any

Settings = dict[str, Any]

MODEL_DEFAULTS: dict[str, Settings] = {
    "lstm": {
        "embed_dim": 512,
        "hidden_dim": 1024,
        "decoder_dim": 512,
        "layers": 2,
        "dropout": 0.1,
        "tie_output": False,
        "scaled": None,  # which stays out of the key
    },
    "transformer": {
        "embed_dim": 512,
        "ffn_dim": 2048,
        "layers": 6,
        "heads": 8,
        "dropout": 0.1,
        "normalize_before": False,
        "tie_output": False,
    },
    "convs2s": {"embed_dim": 512, "hidden_dim": 512, "layers": 8, "kernel": 3, "dropout": 0.1, "tie_output": False},
}


def _both(**options: Any) -> Settings:
    return {f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in options.items()}


def _model_options(arch: str, model: Settings) -> Settings:
    shared = _both(embed_dim=model["embed_dim"]) | {"dropout": model["dropout"]}
    if arch == "transformer":
        return shared | {
            "arch": "transformer",
            **_both(layers=model["layers"], ffn_embed_dim=model["ffn_dim"], attention_heads=model["heads"]),
            **_both(normalize_before=model["normalize_before"]),
            "share_decoder_input_output_embed": model["tie_output"],
        }
    shared["decoder_out_embed_dim"] = model["embed_dim"]
    if arch == "lstm":
        return shared | {
            "arch": "two_stack_lstm",
            **_both(layers=model["layers"]),
            "encoder_hidden_size": model["hidden_dim"] // 2,
            "decoder_hidden_size": model["decoder_dim"],
            "scaled": model.get("scaled"),
            "share_decoder_input_output_embed": model["tie_output"],
        }
    return shared | {
        "arch": "fconv",
        **_both(layers=f"[({model['hidden_dim']}, {model['kernel']})] * {model['layers']}"),
        "share_input_output_embed": model["tie_output"],
    }


def fairseq_arguments(arch: str, model: Settings, training: Settings, **more: Any) -> list[str]:
    options = _model_options(arch, model) | {
        "criterion": "label_smoothed_cross_entropy",
        "label_smoothing": training["label_smoothing"],
        "optimizer": "adam",
        "adam_betas": tuple(training["betas"]),
        "adam_eps": training["epsilon"],
        "clip_norm": training["clip_norm"],
        "lr": training["lr"],
        "lr_scheduler": training["schedule"],
        "warmup_updates": training["warmup_updates"],
        "warmup_init_lr": 0 if training["schedule"] == "inverse_sqrt" else None,
        "max_tokens": training.get("batch_tokens"),
        "batch_size": training.get("batch_sentences"),
        **more,
    }
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
        if value is not None and value is not False
    ]
