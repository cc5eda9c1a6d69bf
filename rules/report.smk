MEASURED = [f"{OUT}/measured/{'/'.join(run)}.parquet" for run in experiment.runs]
SCORES = [f"{OUT}/translations/{'/'.join(run)}/{test}.json" for run, test in experiment.translations]


def reported(wildcards):
    """Where and on what the jobs ran is shown in the report, but is no reason to write it again."""
    shown = {key: value for key, value in settings.items() if key not in ("device", "limits", "cluster", "downloads")}
    return Stage(shown | {"neighbors": experiment.search()}, [])


def provenance(wildcards):
    checksums = {name: value for stage in plan.stages.values() for name, value in plan.checksums(stage).items()}
    return {"config": settings, "checksums": checksums}


rule metrics:
    """Every model's metrics and geometry, the means over seeds, and the differences between systems."""
    input:
        measured=MEASURED,
    output:
        table=report(OUT + "/metrics.tsv", "captions/metrics.rst", category="Results"),
        summary=OUT + "/summary.tsv",
        differences=OUT + "/differences.tsv",
        geometry=OUT + "/geometry.tsv",
    log:
        OUT + "/logs/metrics.log",
    conda:
        plan.environment
    threads: plan.threads("metrics")
    resources:
        **plan.resources("metrics"),
    params:
        **plan.params("metrics", lambda w: Stage({"runs": experiment.runs}, [])),
    shell:
        COMMAND


rule bleu:
    """One table with every translation score."""
    input:
        scores=SCORES,
    output:
        table=report(OUT + "/bleu.tsv", "captions/bleu.rst", category="Results"),
    log:
        OUT + "/logs/bleu.log",
    conda:
        plan.environment
    threads: plan.threads("bleu")
    resources:
        **plan.resources("bleu"),
    params:
        **plan.params("bleu", lambda w: Stage({"translations": experiment.translations}, [])),
    shell:
        COMMAND


rule report:
    """The page, with its tables and figures as files."""
    input:
        measured=MEASURED,
        scores=SCORES,
        models=rules.models.input,
        overlap=rules.overlap.output.stored,
        accuracy=rules.accuracy.output.stored if experiment.suites else [],
        counts=[f"{OUT}/corpus/counts/{name}.tsv" for name in experiment.sets if name not in experiment.drawn],
    output:
        page=report(OUT + "/report.html", "captions/report.rst", category="Results"),
        tables=report(directory(OUT + "/tables"), "captions/table.rst", category="Tables", patterns=["{name}.tsv"]),
        figures=report(directory(OUT + "/figures"), "captions/figure.rst", category="Figures", patterns=["{name}.png"]),
    log:
        OUT + "/logs/report.log",
    conda:
        plan.environment
    threads: plan.threads("report")
    resources:
        **plan.resources("report"),
    params:
        **plan.params("report", reported, provenance),
    shell:
        COMMAND
