"""What was compared: the systems, their sizes and their texts."""

from typing import Any

import pandas as pd

from nmt_neighbors.report import provenance
from nmt_neighbors.report.study import Study
from nmt_neighbors.report.tables import frame_of

_ARCHITECTURES = {"lstm": "LSTM", "transformer": "Transformer", "convs2s": "ConvS2S"}
_TINY_PAIRS, _TINY_WIDTH = 500_000, 256


def _kind(study: Study, name: str) -> str:
    system = study.background.config.get("systems", {}).get(name, {})
    if "control" in system:
        update = system["control"]["update"]
        return f"{system['control']['of']} " + (f"at update {update}" if update else "with random weights")
    if "decoder" in system:
        return f"decoder of {system['decoder']['of']}"
    if "arch" in system:
        return f"{_ARCHITECTURES[system['arch']]}, trained here"
    if "prompt" in (model := system.get("huggingface", {})):
        return f"{model['model']}, prompted" + " as a chat" * ("chat" in model)
    return model.get("model") or ("fairseq checkpoint" if "fairseq" in system else "bundles")


def _layers(layers: list[int]) -> str | None:
    if layers == [-1]:
        return None
    is_range = len(layers) > max(2, layers[-1] - layers[0])
    return f"{layers[0]} to {layers[-1]}" if is_range else ", ".join(map(str, layers))


def systems(study: Study) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for (direction, system), run in study.first_seeds.items():
        own = study.metrics[(study.metrics["system"] == system) & (study.metrics["direction"] == direction)]
        layers = _layers(sorted(set(own["layer"].fillna(-1))))
        row = {"text": study.text_of[direction, system], "system": system, "model": _kind(study, system)}
        row |= {"layers": layers, "width": run["width"], "seeds": own["seed"].nunique() or None}
        row |= {"sentences": run["sentences"], f"{study.unit}s": run["tokens"], "queries": run["queries"]["count"]}
        rows.append(row | {"BLEU": study.bleu_of(direction, system)})
    rows.sort(key=lambda row: study.texts.index(row["text"]))
    frame = frame_of(rows)
    return frame.astype({"seeds": "Int64"}) if "seeds" in frame else frame


def texts(study: Study) -> str:
    def named(name: str) -> str:
        return ", ".join(map(provenance.describe_source, provenance.sources_of(study, name)))

    background = study.background
    languages = " and ".join(dict.fromkeys(run["language"] for run in study.runs))
    is_drawn = isinstance(background.config.get("corpus", {}).get("heldout"), int)
    origin = f"held out from {named('heldout')}" if is_drawn else named("heldout") or "that of the bundles"
    sentences = [f"The analysed text ({languages}) is {origin}."]
    if background.trainings and background.counts is not None:
        pairs = int(background.counts.query("set == 'train' and step == 'kept'")["pairs"].sum())
        sentences.append(f"Training used {pairs:,} sentence pairs of {named('train')}.")
        trained = [background.config["systems"][study.base(run.system)] for run in background.trainings]
        is_tiny = pairs < _TINY_PAIRS or min(system["model"]["embed_dim"] for system in trained) < _TINY_WIDTH
        if is_tiny and study.is_like_the_paper:
            sentences.append(
                "These models are tiny beside the paper's (4.4 million pairs, embeddings of 512 dimensions), so they "
                "neither confirm nor refute it."
            )
    return " ".join(sentences)
