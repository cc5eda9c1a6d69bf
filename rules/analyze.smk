from nmt_neighbors.workflow.needs import of_search

register_jobs = plan.jobs(
    "register",
    version=1,
    settings=lambda w: experiment.own_bundles([experiment.run(w)], states=True),
    untracked=lambda w: {"layers": experiment.bundles[experiment.run(w)]},
    need=Need(mem_mb=(2000, 100), runtime=(15, 2), threads=(1, 0.5)),
)


rule register:
    """Validate the user's bundles of one model, and record where they lie."""
    input:
        unpack(register_jobs.files),
        text=analysed_text,
    output:
        bundles=directory(f"{OUT}/bundles/{RUN}"),
    log:
        f"{OUT}/logs/register/{RUN_IN_NAME}.log",
    wildcard_constraints:
        system=one_of(run.system for run in experiment.bundles),
    priority: 20
    conda:
        plan.environment
    threads: register_jobs.threads
    resources:
        **register_jobs.resources,
    params:
        settings=register_jobs.settings,
        launch=register_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/register.py {log:q} {threads} {resources.gpu} {resources.runtime}"


unit_jobs = plan.jobs(
    "unit",
    version=1,
    settings={"texts": experiment.mixed_texts},
    need=Need(mem_mb=(2000, 20), runtime=(15, 1)),
)


checkpoint unit:
    """Decide what `unit: auto` stands for, where that depends on how several models cut the text."""
    input:
        unpack(unit_jobs.files),
        bundles=[f"{OUT}/bundles/{run.path}" for runs in experiment.mixed_texts for run in runs],
    output:
        unit=f"{OUT}/text/unit.txt",
    log:
        f"{OUT}/logs/unit.log",
    conda:
        plan.environment
    threads: unit_jobs.threads
    resources:
        **unit_jobs.resources,
    params:
        settings=unit_jobs.settings,
        launch=unit_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/unit.py {log:q} {threads} {resources.gpu} {resources.runtime}"


pool_jobs = plan.jobs(
    "pool",
    version=1,
    settings=lambda w: {"language": experiment.run(w).language, "pooling": cfg.states.pool},
    need=Need(mem_mb=(2000, 100), runtime=(15, 3)),
)


rule pool:
    """One state for each word, from those of its pieces."""
    input:
        unpack(pool_jobs.files),
        bundles=f"{OUT}/bundles/{RUN}",
    output:
        words=directory(f"{OUT}/words/{RUN}"),
    log:
        f"{OUT}/logs/pool/{RUN_IN_NAME}.log",
    conda:
        plan.environment
    threads: pool_jobs.threads
    resources:
        **pool_jobs.resources,
    params:
        settings=pool_jobs.settings,
        launch=pool_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/pool.py {log:q} {threads} {resources.gpu} {resources.runtime}"


search_jobs = plan.jobs(
    "search",
    version=2,
    settings=lambda w: {
        "neighbors": experiment.search,
        "unit": chosen_unit(),
        "space": w.space,
        "shard": int(w.shard),
        "shards": cfg.neighbors.shards,
    },
    need=of_search(experiment.search, cfg.states.dtype),
)


rule search:
    """Neighbour lists for one shard of the queries, in every layer, part and view."""
    input:
        unpack(search_jobs.files),
        bundles=searched_bundles,
    output:
        lists=directory(f"{OUT}/neighbors/{RUN}/{{space}}/shard-{{shard}}"),
    log:
        f"{OUT}/logs/search/{RUN_IN_NAME}.{{space}}.{{shard}}.log",
    wildcard_constraints:
        space="raw|standardized",
    conda:
        plan.environment
    threads: search_jobs.threads
    resources:
        **search_jobs.resources,
    params:
        settings=search_jobs.settings,
        launch=search_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/search.py {log:q} {threads} {resources.gpu} {resources.runtime}"


measure_jobs = plan.jobs(
    "measure",
    settings=lambda w: {
        "files": experiment.files(experiment.run(w), chosen_unit()),
        "neighbors": experiment.search,
        "own": experiment.own_metrics,
    },
    need=Need(mem_mb=(2000, 500), runtime=(20, 10)),
)


rule measure:
    """Every metric of one model, with chance levels, intervals, geometry, examples and caveats."""
    input:
        unpack(measure_jobs.files),
        stored=stored_run,
    output:
        table=f"{OUT}/measured/{RUN}.parquet",
    log:
        f"{OUT}/logs/measure/{RUN_IN_NAME}.log",
    conda:
        plan.environment
    threads: measure_jobs.threads
    resources:
        **measure_jobs.resources,
    params:
        settings=measure_jobs.settings,
        launch=measure_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/measure.py {log:q} {threads} {resources.gpu} {resources.runtime}"


overlap_jobs = plan.jobs(
    "overlap",
    settings=lambda w: {
        "runs": [experiment.files(run, chosen_unit(), annotated=False) for run in experiment.runs],
        "neighbors": experiment.search,
    },
    need=Need(mem_mb=(3500, 50), runtime=(20, 4)),
)


rule overlap:
    """How far each two models, and each two layers of a model, agree, and in which words two models differ."""
    input:
        unpack(overlap_jobs.files),
        stored=lambda w: stored_runs(w, annotated=False),
    output:
        table=report(f"{OUT}/overlap.tsv", "captions/overlap.rst", category="Results"),
        words=f"{OUT}/changes.tsv",
        stored=[f"{OUT}/measured/overlap.parquet", f"{OUT}/measured/changes.parquet"],
    log:
        f"{OUT}/logs/overlap.log",
    conda:
        plan.environment
    threads: overlap_jobs.threads
    resources:
        **overlap_jobs.resources,
    params:
        settings=overlap_jobs.settings,
        launch=overlap_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/overlap.py {log:q} {threads} {resources.gpu} {resources.runtime}"


index_jobs = plan.jobs(
    "index",
    settings=lambda w: {"index": experiment.index(chosen_unit())},
    need=Need(mem_mb=(1000, 0), runtime=(10, 0)),
)


rule index:
    """The list of the analysis's files, by which the report, the explorer, `show` and `load` read it."""
    input:
        unpack(index_jobs.files),
        stored=whole_analysis,
    output:
        index=f"{OUT}/runs.json",
    log:
        f"{OUT}/logs/index.log",
    localrule: True
    conda:
        plan.environment
    threads: index_jobs.threads
    resources:
        **index_jobs.resources,
    params:
        settings=index_jobs.settings,
        launch=index_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/index.py {log:q} {threads} {resources.gpu} {resources.runtime}"
