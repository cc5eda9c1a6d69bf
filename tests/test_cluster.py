"""The profiles, against a real one-node Slurm on loopback and a stand-in for PBS's commands."""

import contextlib
import os
import re
import shutil
import signal
import socket
import stat
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
import toy
from project import ROOT, Project


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def obstacle():
    if not all(map(shutil.which, ("slurmctld", "slurmd", "munged", "sbatch"))):
        return "Slurm is not installed (Debian: slurmctld slurmd slurm-client munge)"
    if os.geteuid():
        return "starting Slurm's daemons needs root"
    if not socket.gethostbyname(socket.gethostname()).startswith("127."):
        return "the host name does not resolve to loopback, so Slurm would listen on the network"


@pytest.fixture
def slurm():
    """Yields a folder of client commands. `sbatch` there also records its arguments in `submitted`."""
    if reason := obstacle():
        (pytest.fail if os.environ.get("NMT_NEIGHBORS_REQUIRE_SLURM") else pytest.skip)(reason)
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        home, host = Path(name), socket.gethostname().split(".")[0]
        home.chmod(0o755)
        (home / "bin").mkdir()
        (home / "key").write_bytes(os.urandom(128))
        (home / "key").chmod(0o600)
        os.mknod(home / "card", stat.S_IFCHR | 0o666, os.makedev(1, 3))
        (home / "gres.conf").write_text(f"Name=gpu Type=standin File={home}/card\n")
        general = f"""
            ClusterName=test SlurmctldHost={host}(127.0.0.1) SlurmUser=root AuthInfo=socket={home}/munge
            SlurmctldPort={free_port()} SlurmdPort={free_port()} CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            StateSaveLocation={home} SlurmdSpoolDir={home} SlurmctldPidFile={home}/c.pid SlurmdPidFile={home}/d.pid
            ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none KillWait=2 MinJobAge=3600
            SelectType=select/cons_tres SelectTypeParameters=CR_Core_Memory SchedulerParameters=batch_sched_delay=0
            SlurmdParameters=config_overrides ReturnToService=2 GresTypes=gpu
        """
        node = f"NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=32000 Gres=gpu:standin:1"
        partitions = ["PartitionName=plain Nodes=ALL Default=YES", "PartitionName=cards Nodes=ALL"]
        (home / "slurm.conf").write_text("\n".join([*general.split(), node, *partitions, ""]))
        for tool in ("sbatch", "srun", "squeue", "sinfo", "scontrol", "scancel", "sacct", "sacctmgr", "sshare"):
            record = f"printf '%s\\n' \"$*\" >> {home}/bin/submitted\n" * (tool == "sbatch")
            (home / "bin" / tool).write_text(
                f'#!/bin/sh\n{record}SLURM_CONF={home}/slurm.conf exec {shutil.which(tool)} "$@"\n'
            )
            (home / "bin" / tool).chmod(0o755)
        munge = [
            f"--{option}={home}/{file}"
            for option, file in (("key-file", "key"), ("socket", "munge"), ("pid-file", "m.pid"), ("seed-file", "seed"))
        ]
        for command in (["munged", "--foreground", *munge], ["slurmctld", "-D"], ["slurmd", "-D"]):
            daemon = stack.enter_context(
                subprocess.Popen(command, env=os.environ | {"SLURM_CONF": f"{home}/slurm.conf"})
            )
            stack.callback(daemon.terminate)
            time.sleep(1)
        stack.callback(subprocess.run, [home / "bin/scancel", "--user=root"])
        yield home / "bin"


def holder_of(lock):
    for descriptor in Path("/proc").glob("[0-9]*/fd/*"):
        with contextlib.suppress(OSError):
            if descriptor.readlink() == lock:
                return int(descriptor.parts[2])


def test_slurm_resubmits_a_training_that_hits_its_time_limit(slurm, tmp_path):
    config = toy.config(tmp_path, systems=["lstm"], directions=["en-de"]) | {"device": "auto"}
    config["systems"]["lstm"]["training"] |= {"max_updates": 300, "validate_every": 20}
    config["cluster"] = {"partition": "plain", "gpu_partition": "cards", "gpu_model": "standin"}
    project = Project(tmp_path, config)
    project.environment["PATH"] = f"{slurm}{os.pathsep}{project.environment['PATH']}"
    options = "--slurm-status-command squeue --slurm-no-account --slurm-init-seconds-before-status-checks 1"
    options += " --seconds-between-status-checks 1 --retries 0 --set-resources train:runtime=1"
    process = project.start("--profile", str(ROOT / "profiles/slurm"), *options.split())
    try:
        while not (found := list(tmp_path.glob("results/tiny/logs/train/*.checkpoint"))):
            assert process.poll() is None, project.output()[-6000:]
            time.sleep(0.02)
        # Frozen after a checkpoint, the training outlasts its minute however fast the machine is.
        os.kill(holder_of(tmp_path / Path(found[0].read_text().split()[0]) / "lock"), signal.SIGSTOP)
        assert process.wait(timeout=1200) == 0, project.output()[-6000:]
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert "TIMEOUT" in project.output()
    log = (project.out / "logs/train/lstm.en-de.1.log").read_text()
    assert re.search(r"resuming at update [1-9]", log) and log.count("update 20,") <= 1 and "update 300," in log
    submitted = [
        (re.search(r"--comment rule_(\w+?)(_wildcards|\s)", line)[1], line)
        for line in (slurm / "submitted").read_text().split("\n")
        if "--comment" in line
    ]
    assert [rule for rule, _ in submitted].count("train") >= 2 and "download" not in dict(submitted)
    assert {"split_corpus", "annotate", "search", "report"} <= set(dict(submitted))
    for rule, line in submitted:
        on_gpu = rule in ("train", "encode", "translate", "search")
        assert re.findall(r"--(?:gpus|gres)=(\S+)", line) == ["standin:1"] * on_gpu
        assert f"-p {'cards' if on_gpu else 'plain'} " in line
    assert project.table("metrics.tsv")["metric"].nunique() == 16
    assert not project.planned()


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
