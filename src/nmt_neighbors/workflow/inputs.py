"""The rules' inputs that depend on the config, as Snakemake takes them: paths, or functions of the wildcards."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nmt_neighbors.analysis import layout
from nmt_neighbors.corpus.filters import has_plain_text
from nmt_neighbors.identity import Run, languages_of, source_of
from nmt_neighbors.workflow.experiment import Experiment, Wildcards


def one_of(names: Iterable[str]) -> str:
    """A constraint on a wildcard. Without names, nothing matches it."""
    return "|".join(map(re.escape, sorted(set(names)))) or "(?!)"


class Inputs:
    """`checkpoints` is the Snakefile's object of that name."""

    def __init__(self, experiment: Experiment, checkpoints: Any) -> None:
        self._experiment, self._corpus, self._checkpoints = experiment, experiment.corpus, checkpoints

    def unit(self) -> str:
        """Return `token` or `word`. If that depends on the encoding, Snakemake waits for the checkpoint `unit`."""
        return self._experiment.unit or Path(self._checkpoints.unit.get().output[0]).read_text().strip()

    def _inside(self, paths: Iterable[str]) -> list[str]:
        return [str(self._experiment.folder / path) for path in paths]

    # The corpus

    def text(self, *sets: str) -> list[str]:
        return self._inside(f"corpus/{name}.{side}" for name in sets for side in self._corpus.languages_of(name))

    def plain_text(self, *sets: str) -> list[str]:
        """Only test sets and the held-out text have one."""
        names = filter(has_plain_text, sets)
        return self._inside(f"corpus/plain/{name}.{side}" for name in names for side in self._corpus.languages_of(name))

    def analysed_text(self, wildcards: Wildcards) -> list[str]:
        """Of a language, or of a run's. Without a held-out set, it is gathered from the user's bundles."""
        language = wildcards.get("language") or self._experiment.run(wildcards).language
        has_heldout = "heldout" in self._corpus.names
        return self._inside([f"corpus/heldout.{language}" if has_heldout else layout.gathered_text(language)])

    def fed_text(self, wildcards: Wildcards) -> dict[str, list[str]]:
        """What a model is given: its language's text, and for a decoder the source too.

        Our own models were trained on our words, so they need the plain text only where the words are a treebank's.
        """
        run = self._experiment.run(wildcards)
        sides = {"text": run.language} | ({"source": source_of(run.direction)} if run.is_decoder else {})
        files = {}
        for name, language in sides.items():
            has_our_words = language not in self._experiment.gold_languages
            plain = [] if has_our_words and self._experiment.is_trained_here(run.system) else ["corpus/plain"]
            files[name] = self._inside(f"{folder}/heldout.{language}" for folder in ["corpus", *plain])
        return files

    # Models

    def models(self, runs: Iterable[Run]) -> list[str]:
        return self._inside(f"models/{run.path}" for run in runs)

    def trained_model(self, wildcards: Wildcards) -> list[str]:
        """Nothing for a model that the user brought."""
        run = self._experiment.run(wildcards)
        is_ours = self._experiment.is_trained_here(run.system)
        return self.models([self._experiment.with_own_model(run)]) if is_ours else []

    # The analysis

    def searched_bundles(self, wildcards: Wildcards) -> list[str]:
        return self._inside(
            [self._experiment.files(self._experiment.run(wildcards), self.unit(), annotated=False).bundles]
        )

    def annotated_texts(self) -> list[str]:
        """Return the parsers' and wordnets' tables, which need not wait for the checkpoint `unit`."""
        runs = (self._experiment.files(run, "token") for run in self._experiment.runs)
        return self._inside({path: None for files in runs for path in files.annotations + files.relations})

    def stored_run(self, wildcards: Wildcards) -> list[str]:
        return self._inside(self._experiment.files(self._experiment.run(wildcards), self.unit()).paths)

    def stored_runs(self, wildcards: Wildcards, annotated: bool = True) -> list[str]:
        runs = [self._experiment.files(run, self.unit(), annotated) for run in self._experiment.runs]
        return self._inside(dict.fromkeys(path for files in runs for path in files.paths))

    # Contrastive evaluation

    def generated_from(self, wildcards: Wildcards) -> dict[str, list[str]]:
        """The text from which the agreement suite is made. Other suites read none."""
        origin = self._experiment.suites[wildcards["suite"]]
        if not origin.model:
            return {}
        heldout = self._inside(f"corpus/heldout.{side}" for side in languages_of(origin.direction))
        return {"heldout": heldout, "train": self._inside(["corpus/train.de"] if "train" in self._corpus.names else [])}
