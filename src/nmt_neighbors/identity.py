"""What identifies a run, and the languages of a direction."""

from dataclasses import dataclass, replace
from typing import Any

_NO_SEED = "pretrained"  # stands for the seed in the paths of a model that has none


def languages_of(direction: str) -> list[str]:
    """Return the two languages of `en-de`, or the one of `en`, the direction of an encoder alone."""
    return direction.split("-")


def source_of(direction: str) -> str:
    return languages_of(direction)[0]


def target_of(direction: str) -> str | None:
    _, *target = languages_of(direction)
    return target[0] if target else None


def seed_in_path(text: str) -> int | None:
    return None if text == _NO_SEED else int(text)


@dataclass(frozen=True)
class Run:
    """One model of a system, and the language of the text on which it is analysed."""

    system: str
    direction: str
    seed: int | None
    language: str

    @classmethod
    def of_encoder(cls, system: str, direction: str, seed: int | None) -> "Run":
        return cls(system, direction, seed, source_of(direction))

    @property
    def is_decoder(self) -> bool:
        return self.language != source_of(self.direction)

    @property
    def on_the_target_side(self) -> "Run":
        return replace(self, language=languages_of(self.direction)[-1])

    @property
    def in_reverse(self) -> "Run":
        """The same system's encoder in the opposite direction."""
        return self.of_encoder(self.system, "-".join(reversed(languages_of(self.direction))), self.seed)

    @property
    def path(self) -> str:
        """`<system>/<direction>/<seed>`, under which each stage keeps the run's files."""
        # A bundle's system can have any name, and must still give one folder inside the results.
        folder = self.system.replace("%", "%25").replace("/", "%2F").replace("\0", "%00")
        if folder.startswith("."):
            folder = f"%2E{folder[1:]}"
        return f"{folder}/{self.direction}/{_NO_SEED if self.seed is None else self.seed}"

    @property
    def columns(self) -> dict[str, Any]:
        """How a table's row names the run."""
        return {"system": self.system, "direction": self.direction, "seed": self.seed}

    def __str__(self) -> str:
        seed = "" if self.seed is None else f", seed {self.seed}"
        return f"{self.system}, {self.direction}{seed}"
