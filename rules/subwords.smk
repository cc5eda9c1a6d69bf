learn_bpe_jobs = plan.jobs(
    "learn_bpe",
    version=1,
    settings={"merges": cfg.subwords.merges, "lowercase": cfg.subwords.lowercase},
    need=Need(mem_mb=(1500, 8000), runtime=(15, 120)),
)


rule learn_bpe:
    """Learn BPE jointly on both sides of the training set."""
    input:
        unpack(learn_bpe_jobs.files),
        train=tokenized_text("train"),
    output:
        codes=f"{OUT}/subwords/bpe.codes",
    log:
        f"{OUT}/logs/learn_bpe.log",
    conda:
        plan.environment
    threads: learn_bpe_jobs.threads
    resources:
        **learn_bpe_jobs.resources,
    params:
        settings=learn_bpe_jobs.settings,
        launch=learn_bpe_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/learn_bpe.py {log:q} {threads} {resources.gpu} {resources.runtime}"


binarize_jobs = plan.jobs(
    "binarize",
    version=1,
    settings={"languages": cfg.languages, "lowercase": cfg.subwords.lowercase},
    need=Need(mem_mb=(1500, 2000), runtime=(15, 60)),
)


rule binarize:
    """Apply BPE, and write fairseq's dictionaries and datasets."""
    input:
        unpack(binarize_jobs.files),
        text=tokenized_text("train", "valid"),
        codes=f"{OUT}/subwords/bpe.codes",
    output:
        data=directory(f"{OUT}/subwords/binary"),
    log:
        f"{OUT}/logs/binarize.log",
    conda:
        plan.environment
    threads: binarize_jobs.threads
    resources:
        **binarize_jobs.resources,
    params:
        settings=binarize_jobs.settings,
        launch=binarize_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/binarize.py {log:q} {threads} {resources.gpu} {resources.runtime}"
