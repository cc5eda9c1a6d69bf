from nmt_neighbors.train.store import TRAINING_VERSION

TRAINING = Need(mem_mb=(3000, 24000), runtime=(120, 20000), threads=(1, 8))

train_jobs = plan.jobs(
    "train",
    version=TRAINING_VERSION,
    settings=lambda w: {**experiment.training(w), "lowercase": cfg.subwords.lowercase},
    untracked=lambda w: {"hardware": experiment.hardware(w), "control_updates": experiment.control_updates(w.system)},
    need=lambda w: replace(TRAINING, gpus=experiment.hardware(w)["processes"]),
)


rule train:
    """Train one model. Its checkpoints are in the store, where Snakemake cannot delete them."""
    input:
        unpack(train_jobs.files),
        data=f"{OUT}/subwords/binary",
        codes=f"{OUT}/subwords/bpe.codes",
    output:
        model=directory(f"{OUT}/models/{RUN}"),
    log:
        f"{OUT}/logs/train/{RUN_IN_NAME}.log",
    wildcard_constraints:
        system=one_of(run.system for run in experiment.trained),
        seed=r"\d+",
    priority: 10  # the long jobs start first, so that none runs alone at the end
    retries: plan.training_retries
    conda:
        plan.environment
    threads: train_jobs.threads
    resources:
        **train_jobs.resources,
    params:
        settings=train_jobs.settings,
        launch=train_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/train.py {log:q} {threads} {resources.gpu} {resources.runtime}"


control_jobs = plan.jobs(
    "control",
    version=TRAINING_VERSION,
    settings=lambda w: {**experiment.training(w), "update": cfg.systems[w.system].control.update},
    untracked=lambda w: {"hardware": experiment.hardware(w)},
    need=lambda w: replace(
        TRAINING, gpus=experiment.hardware(w)["processes"] if cfg.systems[w.system].control.update else 0
    ),
)


rule control:
    """A trained model as it was at an earlier update. That stretch is trained again only if it was not kept."""
    input:
        unpack(control_jobs.files),
        data=f"{OUT}/subwords/binary",
        base=lambda w: f"{OUT}/models/{cfg.systems[w.system].control.of}/{w.direction}/{w.seed}",
    output:
        model=directory(f"{OUT}/models/{RUN}"),
    log:
        f"{OUT}/logs/control/{RUN_IN_NAME}.log",
    wildcard_constraints:
        system=one_of(run.system for run in experiment.controls),
        seed=r"\d+",
    conda:
        plan.environment
    threads: control_jobs.threads
    resources:
        **control_jobs.resources,
    params:
        settings=control_jobs.settings,
        launch=control_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/control.py {log:q} {threads} {resources.gpu} {resources.runtime}"


rule models:
    """Target: every trained model."""
    input:
        model_folders(TRAINED),
    localrule: True
