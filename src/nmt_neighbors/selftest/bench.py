"""What the checks share: their folder and device, the toy systems, and how two results are compared."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nmt_neighbors.config.load import load
from nmt_neighbors.selftest import grammar
from nmt_neighbors.train.store import Training

# Wide enough for a GPU to choose the kinds of kernel that it uses for real models
MODELS: dict[str, dict[str, Any]] = {
    "lstm": {"embed_dim": 32, "hidden_dim": 128, "decoder_dim": 64},
    "transformer": {"embed_dim": 64, "ffn_dim": 128, "layers": 2, "heads": 2, "normalize_before": True},
    "convs2s": {"embed_dim": 64, "hidden_dim": 64, "layers": 2},
}
TRAINING = {"lr": 0.007, "batch_sentences": 30, "clip_norm": 1, "label_smoothing": 0.1, "validate_every": 10}
UPDATES = 60


class WrongResult(Exception):
    """A check ran to its end, and its result is not the expected one."""


def require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise WrongResult(otherwise)


def require_close(what: str, actual: ArrayLike, expected: ArrayLike, tolerance: float) -> float:
    """The error as a share of the expected values' length, if it is within the tolerance. NaN never is."""
    actual, expected = np.asarray(actual, np.float64), np.asarray(expected, np.float64)
    require(actual.shape == expected.shape, f"{what}: the shape is {actual.shape}, not {expected.shape}")
    error = float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))
    require(error <= tolerance, f"{what}: off by {error:.1e}, and {tolerance:.0e} is allowed")
    return error


@dataclass(frozen=True)
class Bench:
    folder: Path
    device: str  # "cuda" or "cpu"
    threads: int

    @property
    def corpus(self) -> Path:
        """A folder with the tokenised sets, the BPE `codes` and the `binary` data. It is made when first asked for."""
        folder = self.folder / "corpus"
        if not (folder / "binary").exists():
            from nmt_neighbors.corpus import subwords
            from nmt_neighbors.toolkit.binarize import binarize

            folder.mkdir(exist_ok=True)
            sentences = grammar.trees(700)
            for name, rows in (("train", slice(600)), ("valid", slice(600, 660)), ("heldout", slice(660, None))):
                for side, language in enumerate(("en", "de")):
                    lines = (" ".join(grammar.words(pair[side])) + "\n" for pair in sentences[rows])
                    (folder / f"{name}.{language}").write_text("".join(lines), encoding="utf-8")
            subwords.learn([folder / "train.en", folder / "train.de"], 120, False, folder / "codes")
            binarize(folder, ["de", "en"], subwords.Segmenter(folder / "codes"), folder / "binary")
        return folder

    def training(self, arch: str, device: str | None = None, dropout: float = 0.1, **settings: Any) -> Training:
        system = {
            "arch": arch,
            "model": MODELS[arch] | {"dropout": dropout},
            "training": TRAINING | {"max_updates": UPDATES} | settings,
        }
        corpus = {"train": "wmt15", "valid": 1, "heldout": 1}  # never read: the config only has to be whole
        config = load([{"name": "selftest", "directions": ["en-de"], "corpus": corpus, "systems": {arch: system}}])
        # Models this small only lose by more threads.
        return Training(
            self.corpus / "binary", "en-de", 1, config.systems[arch].to_train(), device or self.device, threads=1
        )
