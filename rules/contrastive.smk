suite_jobs = plan.jobs(
    "suite",
    version=1,
    settings=lambda w: {"origin": experiment.suites[w.suite]},
    need=Need(mem_mb=(3000, 0), runtime=(20, 0)),
)


rule suite:
    """Read or generate one contrastive suite. It goes before training, so that a faulty file shows early."""
    input:
        unpack(suite_jobs.files),
        unpack(suite_text),
    output:
        suite=directory(f"{OUT}/contrastive/suites/{{suite}}"),
    log:
        f"{OUT}/logs/suite/{{suite}}.log",
    priority: 20
    conda:
        plan.environment
    threads: suite_jobs.threads
    resources:
        **suite_jobs.resources,
    params:
        settings=suite_jobs.settings,
        launch=suite_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/suite.py {log:q} {threads} {resources.gpu} {resources.runtime}"


score_jobs = plan.jobs(
    "score",
    version=2,
    settings=lambda w: {**experiment.model(w), "normalization": cfg.contrastive.normalization},
    need=need_of_model(mem_mb=(3000, 6000), runtime=(60, 600)),
)


rule score:
    """Score every line of one suite with one model, by teacher forcing."""
    input:
        unpack(score_jobs.files),
        model=trained_model,
        suite=f"{OUT}/contrastive/suites/{{suite}}",
    output:
        scores=f"{OUT}/contrastive/scores/{RUN}/{{suite}}.scores",
    log:
        f"{OUT}/logs/score/{RUN_IN_NAME}.{{suite}}.log",
    conda:
        plan.environment
    threads: score_jobs.threads
    resources:
        **score_jobs.resources,
    params:
        settings=score_jobs.settings,
        launch=score_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/score.py {log:q} {threads} {resources.gpu} {resources.runtime}"


accuracy_jobs = plan.jobs(
    "accuracy",
    settings={"scorings": experiment.scorings, "normalization": cfg.contrastive.normalization},
    need=Need(mem_mb=(2000, 0), runtime=(15, 10)),
)


rule accuracy:
    """One table with every model's accuracy on every suite."""
    input:
        unpack(accuracy_jobs.files),
        suites=[f"{OUT}/contrastive/suites/{name}" for name in experiment.suites],
        scores=[f"{OUT}/contrastive/scores/{run.path}/{name}.scores" for run, name in experiment.scorings],
        train=tokenized_text("train") if TRAINED else [],
    output:
        table=report(f"{OUT}/contrastive.tsv", "captions/contrastive.rst", category="Results"),
        stored=f"{OUT}/contrastive/accuracy.parquet",
    log:
        f"{OUT}/logs/accuracy.log",
    conda:
        plan.environment
    threads: accuracy_jobs.threads
    resources:
        **accuracy_jobs.resources,
    params:
        settings=accuracy_jobs.settings,
        launch=accuracy_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/accuracy.py {log:q} {threads} {resources.gpu} {resources.runtime}"
