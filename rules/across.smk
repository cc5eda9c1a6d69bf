from nmt_neighbors.workflow.needs import of_search

MEASURED_ACROSS = in_results(map(layout.measured_across, experiment.across))


gold_links_jobs = plan.jobs(
    "gold_links",
    settings=lambda w: experiment.gold_links(w.direction),
    need=Need(mem_mb=(1500, 30000), runtime=(15, 120)),
)


rule gold_links:
    """Fit the user's word alignments to the held-out text. It goes first, so that a faulty file shows early."""
    input:
        unpack(gold_links_jobs.files),
    output:
        table=f"{OUT}/annotations/links/{{direction}}.parquet",
    log:
        f"{OUT}/logs/gold_links/{{direction}}.log",
    wildcard_constraints:
        direction=one_of(experiment.alignments),
    priority: 20
    conda:
        plan.environment
    threads: gold_links_jobs.threads
    resources:
        **gold_links_jobs.resources,
    params:
        settings=gold_links_jobs.settings,
        launch=gold_links_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/gold_links.py {log:q} {threads} {resources.gpu} {resources.runtime}"


search_across_jobs = plan.jobs(
    "search_across",
    version=1,
    settings=lambda w: {
        "files": both_sides(w),
        "neighbors": experiment.search,
        "shard": int(w.shard),
        "shards": cfg.neighbors.shards,
    },
    need=replace(of_search(experiment.search, cfg.states.dtype), runtime=(30, 200)),
)


rule search_across:
    """Neighbours in the other language, for one shard of the queries, in every layer and in both spaces."""
    input:
        unpack(search_across_jobs.files),
        bundles=lambda w: in_results(both_sides(w).paths),
    output:
        lists=directory(f"{OUT}/across/{RUN}/shard-{{shard}}"),
    log:
        f"{OUT}/logs/search_across/{RUN_IN_NAME}.{{shard}}.log",
    conda:
        plan.environment
    threads: search_across_jobs.threads
    resources:
        **search_across_jobs.resources,
    params:
        settings=search_across_jobs.settings,
        launch=search_across_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/search_across.py {log:q} {threads} {resources.gpu} {resources.runtime}"


align_jobs = plan.jobs(
    "align",
    version=1,
    settings=lambda w: {"files": both_sides(w)},
    need=Need(mem_mb=(2000, 50), runtime=(20, 10)),
)


rule align:
    """Link the words of each sentence pair, in every layer and in both spaces."""
    input:
        unpack(align_jobs.files),
        bundles=lambda w: in_results(both_sides(w).paths),
    output:
        links=directory(f"{OUT}/alignments/{RUN}"),
    log:
        f"{OUT}/logs/align/{RUN_IN_NAME}.log",
    conda:
        plan.environment
    threads: align_jobs.threads
    resources:
        **align_jobs.resources,
    params:
        settings=align_jobs.settings,
        launch=align_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/align.py {log:q} {threads} {resources.gpu} {resources.runtime}"


measure_across_jobs = plan.jobs(
    "measure_across",
    settings=lambda w: {
        "files": experiment.files_across(experiment.run(w), chosen_unit()),
        "neighbors": experiment.search,
    },
    need=Need(mem_mb=(2000, 100), runtime=(20, 5)),
)


rule measure_across:
    """Every measure of one model across its two languages, with chance levels and intervals."""
    input:
        unpack(measure_across_jobs.files),
        stored=lambda w: in_results(experiment.files_across(experiment.run(w), chosen_unit()).paths),
    output:
        table=f"{OUT}/across/{RUN}/measured.parquet",
    log:
        f"{OUT}/logs/measure_across/{RUN_IN_NAME}.log",
    conda:
        plan.environment
    threads: measure_across_jobs.threads
    resources:
        **measure_across_jobs.resources,
    params:
        settings=measure_across_jobs.settings,
        launch=measure_across_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/measure_across.py {log:q} {threads} {resources.gpu} {resources.runtime}"


across_jobs = plan.jobs(
    "across",
    settings={"order": experiment.across},
    need=Need(mem_mb=(1000, 20000), runtime=(10, 600)),
)


rule across:
    """One table with every model's measures across languages, and those of their differences and best layers."""
    input:
        unpack(across_jobs.files),
        measured=MEASURED_ACROSS,
    output:
        table=report(f"{OUT}/across.tsv", "captions/across.rst", category="Results"),
        differences=f"{OUT}/across_differences.tsv",
        best_layers=f"{OUT}/across_best_layers.tsv",
    log:
        f"{OUT}/logs/across.log",
    conda:
        plan.environment
    threads: across_jobs.threads
    resources:
        **across_jobs.resources,
    params:
        settings=across_jobs.settings,
        launch=across_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/across.py {log:q} {threads} {resources.gpu} {resources.runtime}"
