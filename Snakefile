# Nearest neighbours of translation encoders' states. See README.md; config.yaml is the demo.

import sys
from dataclasses import replace

from nmt_neighbors.errors import InputError
from nmt_neighbors.workflow.needs import Need
from nmt_neighbors.workflow.plan import Plan

try:
    plan = Plan(workflow, workflow.snakefile, config, rules)
except InputError as error:
    sys.exit(f"Error: {error}")

# The names that every file in rules/ may use. Above each rule, `plan.jobs` gives the settings of its jobs.
experiment = plan.experiment
cfg = experiment.config  # typed, with its defaults
corpus = experiment.corpus
OUT = str(experiment.folder)
RUN = "{system}/{direction}/{seed}"
TRAINED = experiment.trained + experiment.controls
RUN_IN_NAME = "{system}.{direction}.{seed}"


include: "rules/common.smk"


report: "rules/captions/workflow.rst"


wildcard_constraints:
    **dict.fromkeys(("system", "direction", "seed", "language", "test", "asset", "suite"), "[^/]+"),
    shard=r"\d+",


onstart:
    try:
        plan.start()
    except InputError as error:
        sys.exit(f"Error: {error}")


onerror:
    plan.repeat_errors()


rule all:
    default_target: True
    input:
        f"{OUT}/report.html",
        f"{OUT}/metrics.tsv",
        f"{OUT}/bleu.tsv",
        f"{OUT}/explorer.html",
        [f"{OUT}/contrastive.tsv"] if experiment.suites else [],
        [f"{OUT}/across.tsv"] if experiment.across else [],
        [] if experiment.unit else [f"{OUT}/text/unit.txt", *annotated_texts()],
    localrule: True


include: "rules/download.smk"
include: "rules/corpus.smk"
include: "rules/subwords.smk"
include: "rules/train.smk"
include: "rules/encode.smk"
include: "rules/annotate.smk"
include: "rules/analyze.smk"
include: "rules/across.smk"
include: "rules/contrastive.smk"
include: "rules/report.smk"
