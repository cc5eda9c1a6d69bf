"""Putting an adapter of peft's into a model, with every one of its weights."""

from pathlib import Path
from typing import Any

import torch

from nmt_neighbors.errors import InputError

_ROOT = "base_model.model."  # with which peft starts the name of every weight


def _host(model: Any, roots: set[str]) -> tuple[Any, set[str]]:
    """Return the module from which the adapter's names start, and those of its parts that we have.

    It may have been trained with a head that we do not load, or without the one that we do.
    """
    with_head = torch.nn.ModuleDict({model.base_model_prefix or "model": model.base_model})
    hosts = [(host, roots & dict(host.named_children()).keys()) for host in (model, model.base_model, with_head)]
    return max(hosts, key=lambda candidate: len(candidate[1]))


def apply(model: Any, folder: Path) -> list[str]:
    """Adapt the model in place. Return the names of the adapter's weights that lie outside it."""
    import peft  # it takes seconds, which only a model with an adapter should pay

    config = peft.PeftConfig.from_pretrained(str(folder))
    if config.is_prompt_learning or getattr(config, "alora_invocation_tokens", None):
        raise InputError(
            f"{folder} is an adapter of the kind {config.peft_type.value} that works on the input's tokens"
        )
    weights = {name.removeprefix(_ROOT): value for name, value in peft.load_peft_weights(str(folder), "cpu").items()}
    host, parts = _host(model, {name.split(".")[0] for name in weights})
    inside = {name: value for name, value in weights.items() if name.split(".")[0] in parts}
    if not inside:
        raise InputError(f"{folder} is an adapter of another model: this one has no part for {min(weights)}")
    config.task_type, before = None, set(host.parameters())
    peft.inject_adapter_in_model(config, host)
    added = {name for name, parameter in host.named_parameters() if parameter not in before}
    result = peft.set_peft_model_state_dict(host, inside)
    if missing := sorted(name for name in added.intersection(result.missing_keys) if ".base_layer." not in name):
        raise InputError(f"{folder} lacks {len(missing)} of its adapter's weights, such as {missing[0]}")
    if result.unexpected_keys:
        raise InputError(f"{folder} has weights that the model has no place for, such as {result.unexpected_keys[0]}")
    return sorted(weights.keys() - inside.keys())
