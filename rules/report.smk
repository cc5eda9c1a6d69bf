from nmt_neighbors.workflow.jobs.report import Bleu, Explorer, Metrics, Report


rule metrics:
    """Every model's metrics and geometry, the means over seeds, and the differences between systems and layers."""
    input:
        measured=inputs.measured(),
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
    threads: plan.threads(Metrics)
    resources:
        **plan.resources(Metrics),
    params:
        launch=plan.launch(Metrics),
    shell:
        "{params.launch} workflow/scripts/metrics.py {log:q}"


rule bleu:
    """One table with every translation score."""
    input:
        scores=inputs.translation_scores(),
    output:
        table=report(f"{OUT}/bleu.tsv", "captions/bleu.rst", category="Results"),
    log:
        f"{OUT}/logs/bleu.log",
    conda:
        plan.environment
    threads: plan.threads(Bleu)
    resources:
        **plan.resources(Bleu),
    params:
        launch=plan.launch(Bleu),
    shell:
        "{params.launch} workflow/scripts/bleu.py {log:q}"


rule explorer:
    """The page for looking at single words."""
    input:
        index=f"{OUT}/runs.json",
        stored=inputs.stored_runs(),
    output:
        page=report(f"{OUT}/explorer.html", "captions/explorer.rst", category="Results"),
    log:
        f"{OUT}/logs/explorer.log",
    conda:
        plan.environment
    threads: plan.threads(Explorer)
    resources:
        **plan.resources(Explorer),
    params:
        launch=plan.launch(Explorer),
    shell:
        "{params.launch} workflow/scripts/explorer.py {log:q}"


rule report:
    """The page, with its tables and figures as files."""
    input:
        index=f"{OUT}/runs.json",
        measured=inputs.measured(),
        overlap=f"{OUT}/measured/overlap.parquet",
        scores=inputs.translation_scores(),
        models=inputs.models(experiment.trained + experiment.controls),
        accuracy=f"{OUT}/contrastive/accuracy.parquet" if experiment.suites else [],
        counts=inputs.counts(),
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
    threads: plan.threads(Report)
    resources:
        **plan.resources(Report),
    params:
        launch=plan.launch(Report),
    shell:
        "{params.launch} workflow/scripts/report.py {log:q}"
