"""The rules' inputs that depend on the config, as Snakemake takes them: paths, or functions of the wildcards."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from nmt_neighbors.analysis import layout
from nmt_neighbors.corpus.filters import has_plain_text
from nmt_neighbors.download.assets import READY
from nmt_neighbors.identity import Run, languages_of, source_of
from nmt_neighbors.workflow.experiment import Experiment
from nmt_neighbors.workflow.jobs.base import Wildcards, paths_in


def one_of(names: Iterable[str]) -> str:
    """A constraint on a wildcard. Without names, nothing matches it."""
    return "|".join(map(re.escape, sorted(set(names)))) or "(?!)"


class Inputs:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._corpus = experiment, experiment.corpus

    def _inside(self, paths: Iterable[str]) -> list[str]:
        return [str(self._experiment.folder / path) for path in paths]

    def downloads(self, described: Any) -> list[str]:
        """The markers of the downloads that a job, or a part of the experiment, names."""
        cache = self._experiment.cache
        assets = {cache.asset_of(path) for path in paths_in(described)}
        return sorted(str(cache.folder / asset / READY) for asset in assets if asset)

    # The corpus

    def text(self, *sets: str) -> list[str]:
        return self._inside(f"corpus/{name}.{side}" for name in sets for side in self._corpus.languages_of(name))

    def plain_text(self, *sets: str) -> list[str]:
        """Only test sets and the held-out text have one."""
        names = filter(has_plain_text, sets)
        return self._inside(f"corpus/plain/{name}.{side}" for name in names for side in self._corpus.languages_of(name))

    def counts(self) -> list[str]:
        return self._inside(
            f"corpus/counts/{name}.tsv" for name in self._corpus.names if name not in self._corpus.drawn
        )

    def test_set(self, wildcards: Wildcards) -> dict[str, str]:
        sides = languages_of(wildcards["direction"])
        source, reference = self._inside(f"corpus/plain/test.{wildcards['test']}.{side}" for side in sides)
        return {"source": source, "reference": reference}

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

    def base_model(self, wildcards: Wildcards) -> list[str]:
        run = self._experiment.run(wildcards)
        return self.models([replace(run, system=self._experiment.config["systems"][run.system]["control"]["of"])])

    def translation_scores(self) -> list[str]:
        return self._inside(f"translations/{run.path}/{test}.json" for run, test in self._experiment.translations)

    # The analysis

    def annotations(self, wildcards: Wildcards) -> list[str]:
        language = wildcards["language"]
        return self._inside(layout.annotations(language, self._experiment.parse_shards(language)))

    def gold(self, wildcards: Wildcards) -> list[str]:
        language = wildcards["language"]
        return self._inside([layout.gold(language)] if language in self._experiment.gold_languages else [])

    def searched_bundles(self, wildcards: Wildcards) -> list[str]:
        return self._inside([self._experiment.files(self._experiment.run(wildcards), annotated=False).bundles])

    def brought_bundles(self, wildcards: Wildcards) -> list[str]:
        runs = [run for run in self._experiment.bundles if run.language == wildcards["language"]]
        return self._inside(map(layout.bundles, runs))

    def stored_run(self, wildcards: Wildcards) -> list[str]:
        return self._inside(self._experiment.files(self._experiment.run(wildcards)).paths)

    def stored_runs(self, annotated: bool = True) -> list[str]:
        runs = [self._experiment.files(run, annotated) for run in self._experiment.runs]
        return self._inside(dict.fromkeys(path for files in runs for path in files.paths))

    def measured(self) -> list[str]:
        return self._inside(map(layout.measured, self._experiment.runs))

    # Contrastive evaluation

    def generated_from(self, wildcards: Wildcards) -> dict[str, list[str]]:
        """The text from which the agreement suite is made. Other suites read none."""
        origin = self._experiment.suites[wildcards["suite"]]
        if not origin.model:
            return {}
        heldout = self._inside(f"corpus/heldout.{side}" for side in languages_of(origin.direction))
        return {"heldout": heldout, "train": self._inside(["corpus/train.de"] if "train" in self._corpus.names else [])}

    def suites(self) -> list[str]:
        return self._inside(f"contrastive/suites/{name}" for name in self._experiment.suites)

    def suite_scores(self) -> list[str]:
        return self._inside(f"contrastive/scores/{run.path}/{name}.scores" for run, name in self._experiment.scorings)
