"""Everything that a report shows."""

import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.analysis.across import measured_across
from nmt_neighbors.analysis.index import Role
from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.bundle.contents import LABEL, SAME_WORD
from nmt_neighbors.compare.estimate import SEEDS_FOR_A_VERDICT
from nmt_neighbors.compare.tables import CONTENT, differences, highest, summary, with_content_words
from nmt_neighbors.compare.verdicts import Names, Verdicts, judge
from nmt_neighbors.identity import source_of
from nmt_neighbors.metrics.notes import of_different_queries
from nmt_neighbors.models.guard import WARNING
from nmt_neighbors.report.background import Background

RUN = ["direction", "system"]
SYNTAX = "other_sentence_precision"  # the headline of syntax, since words of one phrase match by construction
# The headlines of meaning. They are over content words, since function words such as "in" hit WordNet by accident.
MEANING = ("wordnet", "wordnet_same_lemma", "wordnet_related", "in_lexicon")
_NAMES = {"same_token": "Same token", "embedding": "Embedding", "wordnet": "WordNet"}
_NAMES |= {"wordnet_related": "Related lemma", SYNTAX: "PARSEVAL precision in other sentences"}


def name_of(metric: str) -> str:
    label = metric.removeprefix(LABEL)
    return _NAMES.get(metric) or f"Same {label.removesuffix(SAME_WORD)}" + " within a word" * label.endswith(SAME_WORD)


class Study:
    def __init__(self, analysis: Analysis, background: Background) -> None:
        self.name = analysis.index.name
        self.settings = analysis.runs[0].settings
        self.metrics, self.runs = analysis.measured()
        self.overlap, self.across = analysis.overlap(), measured_across(analysis)
        self.changes, self.background = analysis.changes(), background
        self.own_metrics: list[str] = self.runs[0].get("own_metrics", [])
        self._roles = analysis.index.roles
        self.unit = "word" if self.runs[0]["pool"] else "piece"
        # What is compared reads one text: a direction's source, or for its decoders its target.
        self.text_of = {
            (run["direction"], run["system"]): run["direction"]
            + " decoders" * (run["language"] != source_of(run["direction"]))
            for run in self.runs
        }
        self.texts = list(dict.fromkeys(self.text_of.values()))

    def in_text(self, text: str) -> str:
        """Return a title's suffix that names the text, if there are several."""
        return f" ({text})" if len(self.texts) > 1 else ""

    def _role(self, system: str) -> Role:
        return self._roles.get(system, Role())

    def arch(self, system: str) -> str | None:
        return None if self.is_control(system) else self._role(system).arch

    def base(self, system: str) -> str:
        """The system itself, or for a control the one that it is of."""
        return self._role(system).control_of or system

    def is_control(self, system: str) -> bool:
        translator = self._role(system).decoder_of
        is_itself_one = self.base(system) != system or self._role(system).untrained
        return self.is_control(translator) if translator else is_itself_one

    def untrained(self, system: str) -> str | None:
        """Return the system's untrained control, or for a decoder that of its translator's."""
        translator = self._role(system).decoder_of
        for other in self.systems:
            model = self._role(self._role(other).decoder_of or other)
            is_of_its_kind = bool(self._role(other).decoder_of) == bool(translator)
            if is_of_its_kind and model.untrained and model.control_of == (translator or system):
                return other
        return None

    @cached_property
    def is_like_the_paper(self) -> bool:
        """Whether some direction has the paper's two architectures."""
        return any(
            {"lstm", "transformer"} <= {self.arch(system) for system in own}
            for _, own in self.metrics.groupby("direction")["system"].unique().items()
        )

    @cached_property
    def against_the_paper(self) -> str:
        """Return how far the paper's own figures can be compared with these."""
        config, signatures = self.background.config, " ".join(self.metrics["signature"].unique())
        trained = [system["model"] for system in config.get("systems", {}).values() if system.get("arch")]
        differences = {
            "training data": not re.search("wmt15|commoncrawl", str(config.get("corpus", {}).get("train"))),
            "sizes of the models": any(model["embed_dim"] != 512 for model in trained),
            "German wordnet": "open-german" in signatures,
            "parser": "parser:corenlp" not in signatures,
            "unit": self.unit == "word",
        }
        if named := [name for name, differs in differences.items() if differs]:
            return (
                f"The paper's figures cannot be compared with these, since this run differs in its {', '.join(named)}."
            )
        return "The paper leaves out some of its settings, so its figures can be compared with these only roughly."

    @cached_property
    def systems(self) -> list[str]:
        return list(self.metrics["system"].unique())

    @cached_property
    def seeds(self) -> int:
        return self.metrics["seed"].nunique()

    @cached_property
    def short_of_seeds(self) -> list[str]:
        """The systems whose numbers are about these models only."""
        counts = self.metrics.groupby("system", sort=False)["seed"].nunique()
        return list(counts.index[counts < SEEDS_FOR_A_VERDICT])

    @cached_property
    def has_layers(self) -> bool:
        return bool(self.metrics.groupby("system")["layer"].nunique().max() > 1)

    @cached_property
    def top_layers(self) -> dict[str, int]:
        return self.metrics.groupby("system")["layer"].max().to_dict()

    @cached_property
    def with_halves(self) -> set[str]:
        return set(self.select(part="forward")["system"]) & set(self.select(part="backward")["system"])

    @cached_property
    def label_cells(self) -> list[tuple[str, str]]:
        """Each metric of labels, with the view in which it says most."""
        metrics = [metric for metric in self.metrics["metric"].unique() if metric.startswith(LABEL)]
        return [(metric, "all" if metric.endswith(SAME_WORD) else "other") for metric in metrics]

    @cached_property
    def has_content_words(self) -> bool:
        """Whether every run with a wordnet has tags that tell its content words."""
        wordnet = self.metrics[self.metrics["metric"] == "wordnet"]
        content = wordnet[(wordnet["group"] == "content_word") & wordnet["value"].eq(1).fillna(False)]
        return len(content.drop_duplicates(RUN)) == len(wordnet.drop_duplicates(RUN))

    def headlines(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return each metric's overall rows. Those of meaning are over content words, if the text has tags."""
        rows = with_content_words(rows).query("group == 'all'")
        over_content_words = rows["metric"].isin(MEANING) & self.has_content_words
        return rows[rows["pos"] == np.where(over_content_words, CONTENT, "ALL")].assign(pos="ALL")

    def headline_name(self, metric: str) -> str:
        return name_of(metric) + " for content words" * (metric in MEANING and self.has_content_words)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """The differences between systems in their headline rows."""
        return differences(self.headlines(self.metrics.query("space == 'raw'")))

    def bleu_of(self, direction: str, system: str) -> float | None:
        """The mean over seeds and test sets."""
        rows = [row for row in self.background.translations if (row["direction"], row["system"]) == (direction, system)]
        scores = [row["bleu"] for row in rows if "bleu" in row]
        return sum(scores) / len(scores) if scores else None

    @cached_property
    def verdicts(self) -> Verdicts:
        learned = [system for system in self.systems if not self.is_control(system)]
        # The control of a pretrained model has another tokeniser, and so other positions.
        untrained = [s for s in self.systems if self._role(s).untrained and self._role(self.base(s)).arch]
        names = Names(
            recurrent=[system for system in learned if system in self.with_halves],
            transformers=[system for system in learned if self.arch(system) == "transformer"],
            untrained=untrained,
            control_of={self.base(control): control for control in untrained},
        )
        return judge(self.metrics, names)

    @cached_property
    def averaged(self) -> pd.DataFrame:
        """The metrics pooled over seeds. A bundle that does not say its layer gets -1."""
        table = summary(self.metrics).fillna({"layer": -1, "value": 0}).astype({"layer": int, "value": int, "n": int})
        return table.assign(text=[self.text_of[run] for run in zip(table["direction"], table["system"], strict=True)])

    @cached_property
    def _highest(self) -> pd.DataFrame:
        return highest(self.averaged)

    def select(self, space: str = "raw", **wanted: Any) -> pd.DataFrame:
        """Rows of each system's highest analysed layer; a list stands for any of its values."""
        rows = self._highest
        for column, value in (wanted | {"space": space}).items():
            rows = rows[rows[column].isin(value if isinstance(value, list) else [value])]
        return rows

    @cached_property
    def first_seeds(self) -> dict[tuple[str, str], dict[str, Any]]:
        """The first seed's run of each direction and system."""
        first: dict[tuple[str, str], dict[str, Any]] = {}
        for run in sorted(self.runs, key=lambda run: self.texts.index(self.text_of[run["direction"], run["system"]])):
            first.setdefault((run["direction"], run["system"]), run)
        return first

    @property
    def examples_by_text(self) -> dict[str, dict[str, dict[str, Any]]]:
        """The examples by text and system, without the controls."""
        examples: dict[str, dict[str, dict[str, Any]]] = {}
        for (direction, system), run in self.first_seeds.items():
            if not self.is_control(system):
                examples.setdefault(self.text_of[direction, system], {})[system] = run["examples"]
        return examples

    @cached_property
    def caveats(self) -> list[str]:
        caveats = []
        if unseeded := [system for system in self.short_of_seeds if self.arch(system)]:
            whose = "" if unseeded == list(filter(self.arch, self.systems)) else f" of {', '.join(unseeded)}"
            caveats.append(
                f"With fewer than three seeds, the numbers{whose} are about these very models: another training may "
                "fall outside the intervals."
            )
        if self.unit != "word" and any(of_different_queries(self.runs)):
            caveats.append(
                "The systems split the text differently, so their differences get no verdict. Compare them with "
                "whole words as the unit."
            )
        return caveats

    @cached_property
    def warnings(self) -> dict[str, list[str]]:
        return {note: runs for note, runs in self._all_notes.items() if note.startswith(WARNING)}

    @cached_property
    def notes(self) -> dict[str, list[str]]:
        return {note: runs for note, runs in self._all_notes.items() if not note.startswith(WARNING)}

    @cached_property
    def _all_notes(self) -> dict[str, list[str]]:
        """Each note, with the runs that it is about."""
        noted = [(note, run) for run in self.runs + (self.across.runs if self.across else []) for note in run["notes"]]
        noted += [(note, run) for note, runs in of_different_queries(self.runs) for run in runs]
        for row in self.background.translations:
            noted += [(note, row) for note in row.get("notes", [])]
            if "bleu" not in row:
                noted.append(("It has no decoder or `prompt`, so it gets no BLEU.", row))
            if row.get("unfinished"):
                noted.append(
                    (f"{row['unfinished']} translations of {row['test_set']} hit the limit on their length.", row)
                )
            if row.get("too_long"):
                noted.append(
                    (f"{row['too_long']} lines of {row['test_set']} were too long, and are scored as empty.", row)
                )
        subjects: dict[str, dict[str, None]] = {}
        for note, run in noted:
            subjects.setdefault(note, {})[f"{run['system']} {run['direction']}"] = None
        for name, about in self.background.suites.items():
            for note in about["notes"]:
                subjects.setdefault(note, {})[f"Suite {name}"] = None
        subjects |= {note: {"Across languages": None} for note in self.background.notes}
        return {note: list(runs) for note, runs in subjects.items()}
