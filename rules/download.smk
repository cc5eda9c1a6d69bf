# The `ready` markers are empty, so Snakemake's checksum of them never changes and their age triggers nothing.
# They must not be ancient(): when their rule reruns, Snakemake would then skip every job below them.


rule download:
    """Fill one folder of the cache. It runs on the submitting host: nothing later needs a network."""
    output:
        ready=str(experiment.cache.folder / "{asset}" / "ready"),
    log:
        str(experiment.cache.folder / "logs" / "download" / "{asset}.log"),
    localrule: True
    priority: 30
    conda:
        plan.environment
    threads: plan.threads("download")
    resources:
        **plan.resources("download"),
    params:
        **plan.params("download", context=lambda w: {"downloads": settings["downloads"], "recipe": experiment.cache.recipes[w.asset]}),
    shell:
        COMMAND


rule downloads:
    """Target: fetch everything now, to work offline later."""
    input:
        [path for stage in plan.stages.values() for path in plan.downloads(stage)],
    localrule: True
