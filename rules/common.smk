# The inputs that depend on the config: paths, or functions of a job's wildcards.

import os
import re
from pathlib import Path

from nmt_neighbors.analysis import layout
from nmt_neighbors.corpus.filters import has_plain_text
from nmt_neighbors.identity import languages_of, source_of
from nmt_neighbors.workflow import needs


def one_of(names):
    """Return a constraint on a wildcard. Without names, nothing matches it."""
    return "|".join(map(re.escape, sorted(set(names)))) or "(?!)"


def before_one_of(prefix, folders):
    """Return a constraint on a path's wildcard after `prefix`, under which the whole path is one of the folders."""
    parts = [folder.removeprefix(prefix).partition("/") for folder in folders if folder.startswith(prefix)]
    return (
        "|".join(f"{re.escape(first)}(?=[/.]{re.escape(rest).replace(os.sep, '[/.]')})" for first, _, rest in parts)
        or "(?!)"
    )


def in_results(paths):
    return [f"{OUT}/{path}" for path in dict.fromkeys(paths)]


def chosen_unit():
    """Return `token` or `word`. If that depends on the encoding, Snakemake waits for the checkpoint `unit`."""
    return experiment.unit or Path(checkpoints.unit.get().output[0]).read_text().strip()


def tokenized_text(*sets):
    return in_results(f"corpus/{name}.{side}" for name in sets for side in corpus.languages_of(name))


def plain_text(*sets):
    names = filter(has_plain_text, sets)
    return in_results(f"corpus/plain/{name}.{side}" for name in names for side in corpus.languages_of(name))


def analysed_text(wildcards):
    """Return the text of a language or a run. Without a held-out set, it is gathered from the user's bundles."""
    language = wildcards.get("language") or experiment.run(wildcards).language
    return in_results([f"corpus/heldout.{language}" if "heldout" in corpus.names else layout.gathered_text(language)])


def encoding_of(wildcards, side="bundles"):
    return experiment.encodings[f"{wildcards.get('side', side)}/{experiment.run(wildcards).path}"]


def encoding_settings(wildcards, side="bundles"):
    settings = {"model_run": encoding_of(wildcards, side).run, "layers": cfg.systems[wildcards.system].layers}
    return experiment.model(wildcards) | settings | {"dtype": cfg.states.dtype}


def fed_text(wildcards, side="bundles"):
    """Return what a model is given: its language's text, and for a decoder the source too."""
    run = encoding_of(wildcards, side).run
    sides = {"text": run.language} | ({"source": source_of(run.direction)} if run.is_decoder else {})
    files = {}
    for name, language in sides.items():
        # A model that was trained here on a tokenised corpus has to get that corpus's own words.
        sources = corpus.sources("train" if "heldout" in corpus.drawn else "heldout")
        came_tokenized = any(source.tokenized for source in sources) and language not in experiment.gold_languages
        knows_the_words = experiment.is_trained_here(run.system) and came_tokenized
        folders = ["corpus"] if knows_the_words else ["corpus", "corpus/plain"]
        files[name] = in_results(f"{folder}/heldout.{language}" for folder in folders)
    return files


def need_of_model(**amounts):
    return lambda wildcards: needs.of_model(experiment.pretrained(wildcards.system), **amounts)


def model_folders(runs):
    return in_results(f"models/{run.path}" for run in runs)


def trained_model(wildcards):
    run = experiment.run(wildcards)
    return model_folders([experiment.with_own_model(run)]) if experiment.is_trained_here(run.system) else []


def searched_bundles(wildcards):
    return in_results([experiment.files(experiment.run(wildcards), chosen_unit()).bundles])


def annotated_texts():
    """Return the parsers' and wordnets' tables and the gold links, which need not wait for the checkpoint `unit`."""
    runs = [experiment.files(run, "token") for run in experiment.runs]
    links = [layout.gold_links(run.direction) for run in experiment.across if run.direction in experiment.alignments]
    return in_results([*(path for files in runs for path in files.annotations + files.relations), *links])


def both_sides(wildcards):
    return experiment.sides(experiment.run(wildcards), chosen_unit())


def stored_run(wildcards):
    return in_results(experiment.files(experiment.run(wildcards), chosen_unit()).paths)


def stored_runs(wildcards, annotated=True):
    runs = [experiment.files(run, chosen_unit(), annotated) for run in experiment.runs]
    return in_results(path for files in runs for path in files.paths)


def whole_analysis(wildcards):
    runs = [experiment.files_across(run, chosen_unit()) for run in experiment.across]
    return in_results(path for files in runs for path in files.paths) + stored_runs(wildcards)


def suite_text(wildcards):
    """Return the text from which the agreement suite is made. Other suites read none."""
    origin = experiment.suites[wildcards.suite]
    if not origin.model:
        return {}
    heldout = in_results(f"corpus/heldout.{side}" for side in languages_of(origin.direction))
    return {"heldout": heldout, "train": in_results(["corpus/train.de"] if "train" in corpus.names else [])}
