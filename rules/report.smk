from nmt_neighbors.config import across

MEASURED = [f"{OUT}/measured/{run.path}.parquet" for run in experiment.runs]
SCORES = [f"{OUT}/translations/{run.path}/{test}.json" for run, test in experiment.translations]

metrics_jobs = plan.jobs(
    "metrics",
    settings={"order": experiment.runs},
    need=Need(mem_mb=(1000, 20000), runtime=(10, 60)),
)


rule metrics:
    """Every model's metrics and geometry, the means over seeds, and the differences between systems and layers."""
    input:
        unpack(metrics_jobs.files),
        measured=MEASURED,
    output:
        table=report(f"{OUT}/metrics.tsv", "captions/metrics.rst", category="Results"),
        summary=f"{OUT}/summary.tsv",
        differences=f"{OUT}/differences.tsv",
        layer_differences=f"{OUT}/layer_differences.tsv",
        best_layers=f"{OUT}/best_layers.tsv",
        geometry=f"{OUT}/geometry.tsv",
    log:
        f"{OUT}/logs/metrics.log",
    conda:
        plan.environment
    threads: metrics_jobs.threads
    resources:
        **metrics_jobs.resources,
    params:
        settings=metrics_jobs.settings,
        launch=metrics_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/metrics.py {log:q} {threads} {resources.gpu} {resources.runtime}"


bleu_jobs = plan.jobs(
    "bleu",
    settings={"order": experiment.translations},
    need=Need(mem_mb=(1000, 0), runtime=(10, 0)),
)


rule bleu:
    """One table with every translation score."""
    input:
        unpack(bleu_jobs.files),
        scores=SCORES,
    output:
        table=report(f"{OUT}/bleu.tsv", "captions/bleu.rst", category="Results"),
    log:
        f"{OUT}/logs/bleu.log",
    conda:
        plan.environment
    threads: bleu_jobs.threads
    resources:
        **bleu_jobs.resources,
    params:
        settings=bleu_jobs.settings,
        launch=bleu_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/bleu.py {log:q} {threads} {resources.gpu} {resources.runtime}"


explorer_jobs = plan.jobs(
    "explorer",
    need=Need(mem_mb=(2500, 100), runtime=(20, 5)),
)


rule explorer:
    """The page for looking at single words."""
    input:
        unpack(explorer_jobs.files),
        index=f"{OUT}/runs.json",
        stored=whole_analysis,
        changes=f"{OUT}/measured/changes.parquet",
    output:
        page=report(f"{OUT}/explorer.html", "captions/explorer.rst", category="Results"),
    log:
        f"{OUT}/logs/explorer.log",
    conda:
        plan.environment
    threads: explorer_jobs.threads
    resources:
        **explorer_jobs.resources,
    params:
        settings=explorer_jobs.settings,
        launch=explorer_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/explorer.py {log:q} {threads} {resources.gpu} {resources.runtime}"


report_jobs = plan.jobs(
    "report",
    settings={
        "models": TRAINED,
        "notes": list(across.notes(cfg)),
        "shown": cfg.model_dump(exclude={"device", "limits", "cluster", "downloads", "neighbors"}),
    },
    untracked=lambda w: {"config": cfg.as_dict(), **experiment.provenance()},
    need=Need(mem_mb=(1500, 20000), runtime=(15, 60)),
)


rule report:
    """The page, with its tables and figures as files."""
    input:
        unpack(report_jobs.files),
        index=f"{OUT}/runs.json",
        measured=MEASURED + MEASURED_ACROSS,
        overlap=[f"{OUT}/measured/overlap.parquet", f"{OUT}/measured/changes.parquet"],
        scores=SCORES,
        models=model_folders(TRAINED),
        accuracy=f"{OUT}/contrastive/accuracy.parquet" if experiment.suites else [],
        counts=[f"{OUT}/corpus/counts/{name}.tsv" for name in corpus.names if name not in corpus.drawn],
    output:
        page=report(f"{OUT}/report.html", "captions/report.rst", category="Results"),
        exports=report(
            directory(f"{OUT}/.exports"),
            "captions/export.rst",
            category="{folder}",
            patterns=["{folder,tables}/{name}.tsv", "{folder,figures}/{name}.png"],
        ),
    log:
        f"{OUT}/logs/report.log",
    conda:
        plan.environment
    threads: report_jobs.threads
    resources:
        **report_jobs.resources,
    params:
        settings=report_jobs.settings,
        launch=report_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/report.py {log:q} {threads} {resources.gpu} {resources.runtime}"
