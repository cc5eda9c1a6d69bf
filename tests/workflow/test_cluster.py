"""The profiles, against a real Slurm on loopback and a stand-in for PBS's commands."""

import contextlib
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
import slurm as real_slurm
import toy
import yaml
from project import ROOT, Project
from slurm import wait_for

from nmt_neighbors.workflow.slurm import States

MODEL = "results/tiny/models/lstm/en-de/1"
GPUS = {"partition": "plain", "gpu_partition": "cards", "gpu_model": "a100-80gb"}


@pytest.fixture(scope="module")
def daemons():
    if reason := real_slurm.obstacle():
        (pytest.fail if os.environ.get("NMT_NEIGHBORS_REQUIRE_SLURM") else pytest.skip)(reason)
    with real_slurm.running() as running:
        yield running


@pytest.fixture
def slurm(daemons):
    (daemons.home / "submitted").write_text("")
    yield daemons
    daemons.call("scancel", "--user=root")


def toy_project(folder, **training):
    config = toy.config(folder, systems=["lstm"], directions=["en-de"])
    config["systems"]["lstm"]["training"] |= training
    return Project(folder, config)


@contextlib.contextmanager
def submitting(project, slurm, options):
    project.environment = slurm.environment(project.environment)
    polling = "--slurm-no-account --slurm-init-seconds-before-status-checks 1 --seconds-between-status-checks 1"
    process = project.start("--profile", str(ROOT / "profiles/slurm"), *polling.split(), *options.split())
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def holder_of(lock):
    for descriptor in Path("/proc").glob("[0-9]*/fd/*"):
        with contextlib.suppress(OSError):
            if descriptor.readlink() == lock:
                return int(descriptor.parts[2])


def test_a_training_survives_every_way_in_which_slurm_ends_a_job(slurm, tmp_path):
    project = toy_project(tmp_path, max_updates=400, validate_every=20)
    project.run("--", "results/tiny/subwords/binary")
    heartbeat = project.out / "logs/train/lstm.en-de.1.checkpoint"

    def run_out_of_memory(job, process):
        """Slurm knows that state only through cgroups, so the kill is real and its name is put in."""
        slurm.relabel(job, "OUT_OF_MEMORY")
        os.kill(process, signal.SIGKILL)

    def fail_the_node(job, process):
        slurm.call("scontrol", "update", "NodeName=main", "State=DOWN", "Reason=test")
        slurm.call("scontrol", "update", "NodeName=spare", "State=RESUME")

    endings = {
        "CANCELLED by 0": lambda job, process: slurm.call("scancel", job),
        "PREEMPTED": lambda job, process: slurm.call("sbatch", "-p", "urgent", "-c2", "-o/dev/null", "--wrap=true"),
        "TIMEOUT": lambda job, process: slurm.call("scontrol", "update", f"JobId={job}", "EndTime=now+1"),
        "OUT_OF_MEMORY": run_out_of_memory,
        "NODE_FAIL": fail_the_node,
    }
    ended, saved_at, logs = [], [], []  # Snakemake starts the log afresh for each attempt

    def has_advanced():
        assert snakemake.poll() is None, project.output()[-6000:]
        with contextlib.suppress(FileNotFoundError):
            return int(heartbeat.read_text().split()[1]) > max(saved_at, default=0)

    # With no retries, each resubmission has to be earned by a new checkpoint.
    with submitting(project, slurm, f"--slurm-status-command sacct --retries 0 -- {MODEL}") as snakemake:
        for end in endings.values():
            wait_for(has_advanced, 300)
            # Frozen, the training is still there when Slurm ends it, however fast the machine is.
            process = holder_of(tmp_path / heartbeat.read_text().split()[0] / "lock")
            os.kill(process, signal.SIGSTOP)
            saved_at.append(int(heartbeat.read_text().split()[1]))
            logs.append(heartbeat.with_suffix(".log").read_text())
            ended.append(slurm.call("squeue", "--noheader", "--states=RUNNING", "--format=%i"))
            end(ended[-1], process)
        assert snakemake.wait(timeout=600) == 0, project.output()[-6000:]

    states = slurm.call("sacct", "-X", "-nP", "--format=JobIdRaw,State", f"--jobs={','.join(ended)}").split("\n")
    assert states == [f"{job}|{state}" for job, state in zip(ended, endings, strict=True)]
    log = "".join([*logs, heartbeat.with_suffix(".log").read_text()])
    resumed_at = list(map(int, re.findall(r"resuming at update (\d+)", log)))
    assert len(resumed_at) == 5 and all(resumed >= saved for resumed, saved in zip(resumed_at, saved_at, strict=True))
    assert len({re.search(r"--mem (\d+)", arguments)[1] for _, arguments in slurm.submitted()}) == 1
    assert "--exclude=main" in slurm.submitted()[-1][1]
    history = json.loads((tmp_path / MODEL / "training.json").read_text())["history"]
    assert [entry["update"] for entry in history] == list(range(20, 401, 20))


def test_a_two_gpu_job_asks_for_one_node_and_fails_if_it_cannot_see_its_gpus(slurm, tmp_path):
    project = toy_project(tmp_path, processes=2)
    project.run("--", "results/tiny/subwords/binary")
    project.config |= {"device": "auto", "cluster": GPUS}
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'Driver/library version mismatch'; exit 18\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    project.environment["PATH"] = f"{tmp_path}{os.pathsep}{project.environment['PATH']}"
    with submitting(project, slurm, f"--slurm-status-command squeue --retries 1 -- {MODEL}") as snakemake:
        assert snakemake.wait(timeout=600) == 1
    assert [rule for rule, _ in slurm.submitted()] == ["train", "train"]
    for _, arguments in slurm.submitted():
        assert {"--nodes=1", "--gpus=a100-80gb:2", "--cpus-per-task=2"} <= set(arguments.split())
        assert "-p cards " in arguments and "--ntasks" not in arguments
    assert re.search("allotted 2 GPU.*cannot see them.*Driver/library version mismatch", project.output())
    assert not (tmp_path / "results/_models").exists()


@pytest.mark.slow
def test_the_whole_workflow_runs_on_slurms_gpus_without_accounting(slurm, tmp_path, pretend_gpu):
    project = toy_project(tmp_path)
    project.config |= {"device": "auto", "cluster": GPUS}
    project.config["neighbors"]["shards"] = 2
    project.environment = pretend_gpu(project.environment)
    with submitting(project, slurm, "--slurm-status-command squeue --retries 0") as snakemake:
        assert snakemake.wait(timeout=1200) == 0, project.output()[-6000:]
    on_gpu = {"train", "encode", "translate", "search"}
    rules = [rule for rule, _ in slurm.submitted()]
    assert {"split_corpus", "annotate", "report"} | on_gpu <= set(rules) and "download" not in rules
    assert rules.count("search") == 2
    for rule, arguments in slurm.submitted():
        assert re.findall(r"--(?:gpus|gres)=(\S+)", arguments) == ["a100-80gb:1"] * (rule in on_gpu)
        assert f"-p {'cards' if rule in on_gpu else 'plain'} " in arguments
    records = [json.loads(path.read_text()) for path in project.out.glob("logs/**/*.usage.json")]
    assert {record["rule"] for record in records if record["device"] == "cuda"} == on_gpu
    assert project.table("metrics.tsv")["metric"].nunique() == 18
    assert not project.planned()


@pytest.mark.parametrize("reported", ["PREEMPTED", "NODE_FAIL"])
def test_a_job_that_slurm_has_requeued_is_not_submitted_twice(slurm, monkeypatch, reported):
    monkeypatch.setenv("SLURM_CONF", str(slurm.home / "slurm.conf"))
    states, job = States(), slurm.call("sbatch", "--parsable", "--hold", "--wrap=true")
    assert states.translate(job, reported) == "PENDING"
    slurm.call("scancel", job)
    ended = {"PREEMPTED": "CANCELLED"}.get(reported, reported)
    assert states.translate(job, reported) == states.translate("999999", reported) == ended


def test_the_generic_profile_submits_and_polls(tmp_path):
    scripts = {
        "qsub": f'echo "$@" >> {tmp_path}/submitted; for job; do :; done; "$job" >&2; echo $?',
        "qstat": 'printf "    job_state = F\\n    Exit_status = $2\\n"',
    }
    for name, body in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    project = Project(tmp_path, toy.config(tmp_path) | {"cluster": {"partition": "long"}})
    project.environment["PATH"] = f"{tmp_path}{os.pathsep}{project.environment['PATH']}"
    project.run("--profile", str(ROOT / "profiles/generic"), "--seconds-between-status-checks", "1", "--", "corpus")
    assert re.search(
        r"-N split_corpus -l walltime=20:00 .*ncpus=2:mem=1500mb:ngpus=0 -q long", (tmp_path / "submitted").read_text()
    )
    assert len((project.out / "corpus/heldout.de").read_text().splitlines()) == 120


NO_HISTORY = "qstat: PBS is not configured to maintain job history"


@pytest.mark.parametrize(
    ("with_history", "without", "expected"),
    [
        ("job_state = R", "job_state = R", "running"),
        ("job_state = F\n Exit_status = 0", "qstat: 7.pbs Job has finished", "success"),
        ("job_state = F\n Exit_status = 271", "qstat: 7.pbs Job has finished", "failed"),
        (NO_HISTORY, "job_state = Q", "running"),
        (NO_HISTORY, "qstat: Unknown Job Id 7.pbs", "success"),  # and Snakemake then looks for the outputs
        ("qstat: Unknown Job Id 7.pbs", "qstat: Unknown Job Id 7.pbs", "success"),
        ("qstat: cannot connect to server", "qstat: cannot connect to server", "running"),
    ],
)
def test_the_generic_profile_reads_each_answer_of_qstat(tmp_path, with_history, without, expected):
    def answer(text):
        return f"echo '{text}' >&2; exit 1" if text.startswith("qstat:") else f"echo ' {text}'"

    (tmp_path / "qstat").write_text(
        f'#!/bin/sh\nif [ "$1" = -xf ]; then {answer(with_history)}; else {answer(without)}; fi\n'
    )
    (tmp_path / "qstat").chmod(0o755)
    command = yaml.safe_load((ROOT / "profiles/generic/config.yaml").read_text())["cluster-generic-status-cmd"]
    environment = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    assert subprocess.check_output(f"{command} 7.pbs", shell=True, env=environment, text=True) == f"{expected}\n"
