from nmt_neighbors.workflow.jobs.analyze import Bring, Measure, Overlap, Pool, Search, Survey, WriteIndex


rule bring:
    """Validate the user's bundles of one model, and record where they lie."""
    input:
        text=inputs.analysed_text,
    output:
        bundles=directory(f"{OUT}/bundles/{RUN}"),
    log:
        f"{OUT}/logs/bring/{RUN_IN_NAME}.log",
    wildcard_constraints:
        system=one_of(run.system for run in experiment.bundles),
    priority: 20
    conda:
        plan.environment
    threads: plan.threads(Bring)
    resources:
        **plan.resources(Bring),
    params:
        launch=plan.launch(Bring),
    shell:
        "{params.launch} workflow/scripts/bring.py {log:q}"


rule pool:
    """One state for each word, from those of its pieces."""
    input:
        bundles=f"{OUT}/bundles/{RUN}",
    output:
        words=directory(f"{OUT}/words/{RUN}"),
    log:
        f"{OUT}/logs/pool/{RUN_IN_NAME}.log",
    conda:
        plan.environment
    threads: plan.threads(Pool)
    resources:
        **plan.resources(Pool),
    params:
        launch=plan.launch(Pool),
    shell:
        "{params.launch} workflow/scripts/pool.py {log:q}"


rule survey:
    """Validate a model's bundles and find their repeated states, once for all the shards of its search."""
    input:
        bundles=inputs.searched_bundles,
    output:
        surveys=directory(f"{OUT}/surveys/{RUN}"),
    log:
        f"{OUT}/logs/survey/{RUN_IN_NAME}.log",
    conda:
        plan.environment
    threads: plan.threads(Survey)
    resources:
        **plan.resources(Survey),
    params:
        launch=plan.launch(Survey),
    shell:
        "{params.launch} workflow/scripts/survey.py {log:q}"


rule search:
    """Neighbour lists for one shard of the queries, in every layer, part and view."""
    input:
        bundles=inputs.searched_bundles,
        surveys=f"{OUT}/surveys/{RUN}" if experiment.config["neighbors"]["shards"] > 1 else [],
    output:
        lists=directory(f"{OUT}/neighbors/{RUN}/{{space}}/shard-{{shard}}"),
    log:
        f"{OUT}/logs/search/{RUN_IN_NAME}.{{space}}.{{shard}}.log",
    wildcard_constraints:
        space="raw|standardized",
    conda:
        plan.environment
    threads: plan.threads(Search)
    resources:
        **plan.resources(Search),
    params:
        launch=plan.launch(Search),
    shell:
        "{params.launch} workflow/scripts/search.py {log:q}"


rule measure:
    """Every metric of one model, with chance levels, intervals, geometry, examples and caveats."""
    input:
        stored=inputs.stored_run,
    output:
        table=f"{OUT}/measured/{RUN}.parquet",
    log:
        f"{OUT}/logs/measure/{RUN_IN_NAME}.log",
    conda:
        plan.environment
    threads: plan.threads(Measure)
    resources:
        **plan.resources(Measure),
    params:
        launch=plan.launch(Measure),
    shell:
        "{params.launch} workflow/scripts/measure.py {log:q}"


rule overlap:
    """How many neighbours each two models, and each two layers of a model, have in common."""
    input:
        stored=inputs.stored_runs(annotated=False),
    output:
        table=report(f"{OUT}/overlap.tsv", "captions/overlap.rst", category="Results"),
        stored=f"{OUT}/measured/overlap.parquet",
    log:
        f"{OUT}/logs/overlap.log",
    conda:
        plan.environment
    threads: plan.threads(Overlap)
    resources:
        **plan.resources(Overlap),
    params:
        launch=plan.launch(Overlap),
    shell:
        "{params.launch} workflow/scripts/overlap.py {log:q}"


rule index:
    """The list of the analysis's files, by which the report, the explorer, `show` and `load` read it."""
    input:
        stored=inputs.stored_runs(),
    output:
        index=f"{OUT}/runs.json",
    log:
        f"{OUT}/logs/index.log",
    localrule: True
    conda:
        plan.environment
    threads: plan.threads(WriteIndex)
    resources:
        **plan.resources(WriteIndex),
    params:
        launch=plan.launch(WriteIndex),
    shell:
        "{params.launch} workflow/scripts/index.py {log:q}"
