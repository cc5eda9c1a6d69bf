def relations_of(language):
    return [f"{OUT}/relations/{language}.parquet"] if experiment.lexicon(language).settings else []


def search_stage(wildcards):
    return Stage(experiment.search() | {"shards": settings["neighbors"]["shards"]}, [])


rule search:
    """Neighbour lists for one shard of the queries, in every layer, part and view."""
    input:
        bundles=f"{OUT}/bundles/{RUN}",
    output:
        lists=directory(f"{OUT}/neighbors/{RUN}/" + "shard-{shard}"),
    log:
        OUT + "/logs/search/{system}.{direction}.{seed}.{shard}.log",
    conda:
        plan.environment
    threads: plan.threads("search")
    resources:
        **plan.resources("search"),
    params:
        **plan.params("search", search_stage, lambda w: {"memory_mb": settings["neighbors"]["memory_mb"]}),
    shell:
        COMMAND


rule measure:
    """Every metric of one model, with its examples and caveats."""
    input:
        bundles=f"{OUT}/bundles/{RUN}",
        lists=[f"{OUT}/neighbors/{RUN}/shard-{shard}" for shard in range(settings["neighbors"]["shards"])],
        annotations=lambda w: annotations_of(source_language(w)),
        relations=lambda w: relations_of(source_language(w)),
    output:
        table=f"{OUT}/measured/{RUN}.parquet",
    log:
        OUT + "/logs/measure/{system}.{direction}.{seed}.log",
    conda:
        plan.environment
    threads: plan.threads("measure")
    resources:
        **plan.resources("measure"),
    params:
        **plan.params("measure", lambda w: Stage(experiment.search(), [])),
    shell:
        COMMAND
