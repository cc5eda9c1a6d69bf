from nmt_neighbors.workflow.jobs.encode import Encode, Translate


rule encode:
    """Dump a model's states on the held-out text: one bundle for each layer."""
    input:
        unpack(inputs.fed_text),
        model=inputs.trained_model,
        downloads=plan.downloads(Encode),
    output:
        bundles=directory(f"{OUT}/bundles/{RUN}"),
    log:
        f"{OUT}/logs/encode/{RUN_IN_NAME}.log",
    wildcard_constraints:
        system=one_of(run.system for run in experiment.encoded),
    conda:
        plan.environment
    threads: plan.threads(Encode)
    resources:
        **plan.resources(Encode),
    params:
        launch=plan.launch(Encode),
    shell:
        "{params.launch} workflow/scripts/encode.py {log:q}"


rule translate:
    """Translate one test set and score it."""
    input:
        unpack(inputs.test_set),
        model=inputs.trained_model,
        downloads=plan.downloads(Translate),
    output:
        text=f"{OUT}/translations/{RUN}/{{test}}.txt",
        scores=f"{OUT}/translations/{RUN}/{{test}}.json",
    log:
        f"{OUT}/logs/translate/{RUN_IN_NAME}.{{test}}.log",
    conda:
        plan.environment
    threads: plan.threads(Translate)
    resources:
        **plan.resources(Translate),
    params:
        launch=plan.launch(Translate),
    shell:
        "{params.launch} workflow/scripts/translate.py {log:q}"
