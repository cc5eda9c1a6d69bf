"""A real Slurm on loopback, with accounting, pre-emption, and two device files that stand in for cards.

Both of its nodes are this machine. The node `spare` is drained until a test needs it.
"""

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

PROGRAMS = ("slurmctld", "slurmd", "slurmdbd", "munged", "sbatch", "mariadbd")
PACKAGES = "slurmctld slurmd slurmdbd slurm-client munge mariadb-server-core"
HOST = socket.gethostname().split(".")[0]


def obstacle():
    if not all(map(shutil.which, PROGRAMS)):
        return f"Slurm is not installed (Debian: {PACKAGES})"
    if os.geteuid():
        return "starting Slurm's daemons needs root"
    if not socket.gethostbyname(socket.gethostname()).startswith("127."):
        return "the host name does not resolve to loopback, so Slurm would listen on the network"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{condition} did not come true"
        time.sleep(0.02)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Slurm:
    def __init__(self, home):
        self.home, self.bin = home, home / "bin"
        self.database_port, self.accounting_port = free_port(), free_port()

    def call(self, tool, *arguments):
        command, environment = [tool, *arguments], self.environment(os.environ)
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.strip()

    def environment(self, given):
        """As at a site whose slurm.conf is not in the usual place."""
        return {**given, "SLURM_CONF": str(self.home / "slurm.conf"), "PATH": f"{self.bin}{os.pathsep}{given['PATH']}"}

    def processes(self):
        """Those that this Slurm started: its own work in its home, and its jobs carry its SLURM_CONF."""
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                is_job = f"SLURM_CONF={self.home}/".encode() in (process / "environ").read_bytes()
                if is_job or (process / "cwd").readlink().is_relative_to(self.home):
                    yield int(process.name)

    def end_what_is_left(self):
        """A job on a failed node is beyond scancel, and its slurmstepd outlives slurmd."""
        for process in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        wait_for(lambda: not any(self.processes()))

    def answers(self):
        with contextlib.suppress(subprocess.CalledProcessError):
            return self.call("scontrol", "ping")

    def submitted(self):
        """(rule, sbatch's arguments) for each job that Snakemake has submitted."""
        lines = (self.home / "submitted").read_text().split("\n")
        return [
            (found[1], line) for line in lines if (found := re.search(r"--comment rule_(\w+?)(_wildcards|\s)", line))
        ]

    def relabel(self, job, state):
        """Make sacct report another state for a failed job."""
        with (self.home / "relabel.sed").open("a") as script:
            script.write(f"s/^{job}|FAILED/{job}|{state}/\n")

    def write_files(self):
        home = self.home
        home.chmod(0o755)
        for card in range(2):
            os.mknod(home / f"card{card}", stat.S_IFCHR | 0o666, os.makedev(1, 3 + 2 * card))
        shared = f"SlurmUser=root AuthInfo=socket={home}/munge CommunicationParameters=NoCtldInAddrAny,NoInAddrAny"
        general = f"""
            {shared} ClusterName=test SlurmctldHost={HOST}(127.0.0.1)
            SlurmctldPort={free_port()}
            StateSaveLocation={home} SlurmdSpoolDir={home}/%n SlurmctldPidFile={home}/c.pid SlurmdPidFile={home}/%n.pid
            ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none KillWait=2 MinJobAge=3600
            SelectType=select/cons_tres SelectTypeParameters=CR_Core_Memory SchedulerParameters=batch_sched_delay=0
            SlurmdParameters=config_overrides ReturnToService=2 GresTypes=gpu
            PreemptType=preempt/partition_prio PreemptMode=CANCEL JobRequeue=0
            AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=127.0.0.1
            AccountingStoragePort={self.accounting_port} AccountingStoragePass={home}/munge
        """.split()
        machines = [
            "NodeName=DEFAULT CPUs=2 RealMemory=32000 Gres=gpu:a100-80gb:2",
            f"NodeName=main NodeHostname={HOST} NodeAddr=127.0.0.1 Port={free_port()}",
            f"NodeName=spare NodeHostname={HOST} NodeAddr=127.0.0.1 Port={free_port()} State=DRAIN",
            "PartitionName=plain Nodes=ALL Default=YES",
            "PartitionName=cards Nodes=ALL",
            "PartitionName=urgent Nodes=ALL PriorityTier=9",
        ]
        accounting = f"""
            {shared} DbdHost={HOST} DbdAddr=127.0.0.1 DbdPort={self.accounting_port} PidFile={home}/a.pid
            StorageType=accounting_storage/mysql StorageHost=127.0.0.1 StoragePort={self.database_port} StorageUser=root
        """.split()
        files = {
            "slurm.conf": general + machines,
            "slurmdbd.conf": accounting,
            "gres.conf": [f"Name=gpu Type=a100-80gb File={home}/card[0-1]"],
            "key": [os.urandom(64).hex()],
            "relabel.sed": [],
        }
        for name, lines in files.items():
            (home / name).write_text("\n".join([*lines, ""]))
            (home / name).chmod(0o600)
        self.bin.mkdir()
        wrappers = {
            "sbatch": f'printf \'%s\\n\' "$*" >> {home}/submitted\nexec {shutil.which("sbatch")} "$@"',
            "sacct": f'{shutil.which("sacct")} "$@" | sed -f {home}/relabel.sed',
        }
        for tool, command in wrappers.items():
            (self.bin / tool).write_text(f"#!/bin/sh\n{command}\n")
            (self.bin / tool).chmod(0o755)

    def daemons(self):
        """Each command, and how to tell that it is ready."""
        home = self.home
        (home / "database").mkdir()
        munge = f"--key-file={home}/key --socket={home}/munge --pid-file={home}/m.pid --seed-file={home}/seed"
        database = f"--datadir={home}/database --socket={home}/sql --port={self.database_port} --bind-address=127.0.0.1"
        return [
            (f"munged --foreground {munge}", (home / "munge").exists),
            (
                f"mariadbd --no-defaults --user=root --skip-grant-tables {database}",
                lambda: listening(self.database_port),
            ),
            ("slurmdbd -D", lambda: listening(self.accounting_port)),
            ("slurmctld -D", self.answers),
            ("slurmd -D -N spare", lambda: True),
            ("slurmd -D -N main", lambda: self.call("sinfo", "--noheader", "--nodes=main", "--format=%t") == "idle"),
        ]


@contextlib.contextmanager
def running():
    with tempfile.TemporaryDirectory() as home, contextlib.ExitStack() as stack:
        slurm = Slurm(Path(home))
        slurm.write_files()
        stack.callback(slurm.end_what_is_left)
        for command, ready in slurm.daemons():
            daemon = subprocess.Popen(command.split(), env=slurm.environment(os.environ), cwd=home)
            stack.enter_context(daemon)
            stack.callback(daemon.terminate)
            wait_for(ready)
        stack.callback(slurm.call, "scancel", "--user=root")
        yield slurm
