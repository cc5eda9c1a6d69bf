SUITE_SCORES = [f"{OUT}/contrastive/scores/{'/'.join(run)}/{name}.scores" for run, name in experiment.scorings]


def suite_stage(wildcards):
    return experiment.suite(wildcards.suite)


def score_stage(wildcards):
    model = experiment.model(wildcards.system)
    return Stage(model.settings | {"normalization": settings["contrastive"]["normalization"]}, model.paths)


def accuracy_stage(wildcards):
    directions = {name: suite["direction"] for name, suite in experiment.suites.items()}
    return Stage(settings["contrastive"] | {"suites": experiment.scorings, "directions": directions}, [])


def generated_from(wildcards):
    suite = experiment.suites[wildcards.suite]
    if suite.get("known") != "agreement":
        return {}
    heldout = [f"{OUT}/corpus/heldout.{language}" for language in suite["direction"].split("-")]
    return {"heldout": heldout, "train": [f"{OUT}/corpus/train.de"] if "train" in experiment.sets else []}


rule suite:
    """Read or generate one contrastive suite. It goes before training, so that a faulty file shows on the first day."""
    input:
        unpack(generated_from),
        downloads=lambda w: plan.downloads(suite_stage(w)),
    output:
        suite=directory(OUT + "/contrastive/suites/{suite}"),
    log:
        OUT + "/logs/suite/{suite}.log",
    priority: 20
    conda:
        plan.environment
    threads: plan.threads("suite", suite_stage)
    resources:
        **plan.resources("suite", suite_stage),
    params:
        **plan.params("suite", suite_stage),
    shell:
        COMMAND


rule score:
    """Score every line of one suite with one model, by teacher forcing."""
    input:
        model=trained_model,
        downloads=lambda w: plan.downloads(experiment.model(w.system)),
        suite=OUT + "/contrastive/suites/{suite}",
    output:
        scores=f"{OUT}/contrastive/scores/{RUN}/" + "{suite}.scores",
    log:
        OUT + "/logs/score/{system}.{direction}.{seed}.{suite}.log",
    conda:
        plan.environment
    threads: plan.threads("score", score_stage)
    resources:
        **plan.resources("score", score_stage),
    params:
        **plan.params("score", score_stage),
    shell:
        COMMAND


rule accuracy:
    """One table with every model's accuracy on every suite."""
    input:
        suites=[f"{OUT}/contrastive/suites/{name}" for name in experiment.suites],
        scores=SUITE_SCORES,
        train=text_of("train") if experiment.trained or experiment.controls else [],
    output:
        table=report(OUT + "/contrastive.tsv", "captions/contrastive.rst", category="Results"),
        stored=OUT + "/contrastive/accuracy.parquet",
    log:
        OUT + "/logs/accuracy.log",
    conda:
        plan.environment
    threads: plan.threads("accuracy")
    resources:
        **plan.resources("accuracy"),
    params:
        **plan.params("accuracy", accuracy_stage),
    shell:
        COMMAND
