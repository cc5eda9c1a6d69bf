download_jobs = plan.jobs(
    "download",
    version=1,
    settings=lambda w: {"asset": w.asset},
    untracked=lambda w: {"recipe": experiment.cache.recipes[w.asset], "downloads": experiment.cache.settings},
    need=Need(mem_mb=(1000, 0), runtime=(120, 0)),
)


rule download:
    """Fill one folder of the cache. It runs on the submitting host: nothing later needs a network."""
    output:
        ready=str(experiment.cache.folder / "{asset}" / "ready"),
    log:
        str(experiment.cache.folder / "logs" / "download" / "{asset}.log"),
    wildcard_constraints:
        asset=one_of(experiment.cache.pending()),  # what is there has no job, so it can hide no change below it
    priority: 30
    localrule: True
    conda:
        plan.environment
    threads: download_jobs.threads
    resources:
        **download_jobs.resources,
    params:
        settings=download_jobs.settings,
        launch=download_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/download.py {log:q} {threads} {resources.gpu} {resources.runtime}"


rule downloads:
    """Target: fetch everything now, to work offline later."""
    input:
        [str(experiment.cache.folder / asset / "ready") for asset in experiment.cache.recipes],
    localrule: True
