import snakemake.jobs

from nmt_neighbors.workflow.resubmit import Resubmissions

HARDWARE = ("processes", "precision")


def training(wildcards):
    system = settings["systems"][wildcards.system]
    schedule = {key: value for key, value in system["training"].items() if key not in HARDWARE}
    described = {"arch": system["arch"], "model": system["model"], "training": schedule}
    return Stage({"system": described, "lowercase": settings["subwords"]["lowercase"]}, [])


def training_context(wildcards):
    return {"store": STORE, "hardware": {key: settings["systems"][wildcards.system]["training"][key] for key in HARDWARE}}


rule train:
    """Train one model. Its checkpoints are in the store, where Snakemake cannot delete them."""
    input:
        data=OUT + "/subwords/binary",
        codes=OUT + "/subwords/bpe.codes",
    output:
        model=directory(f"{OUT}/models/{RUN}"),
    log:
        OUT + "/logs/train/{system}.{direction}.{seed}.log",
    wildcard_constraints:
        seed=r"\d+",
    conda:
        plan.environment
    threads: plan.threads("train")
    resources:
        **plan.resources("train"),
    params:
        **plan.params("train", training, training_context),
    shell:
        COMMAND


rule models:
    """Target: every trained model."""
    input:
        [f"{OUT}/models/{'/'.join(run)}" for run in experiment.trained],
    localrule: True


def resubmit_while_advancing(stock=snakemake.jobs.Job.restart_times, policy=Resubmissions()):
    """Snakemake has only a fixed number of retries for each rule, and asks the job for it after a failure."""

    def restart_times(job):
        retries = stock.fget(job)
        if "/logs/train/" not in str(job.log) or not workflow.non_local_exec:
            return retries
        return job.attempt if policy.allowed(job.log[0], job.attempt, retries) else 0

    snakemake.jobs.Job.restart_times = property(restart_times)


if workflow.is_main_process:
    resubmit_while_advancing()
