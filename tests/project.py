"""Running the workflow in a folder, as a user would."""

import copy
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).parents[1]


class Project:
    def __init__(self, folder, config, root=ROOT, config_file="experiment.yaml"):
        self.folder, self.config, self.root, self.config_file = folder, config, root, config_file
        self.log = (folder / config_file).with_suffix(".log")
        self.environment = os.environ | {
            "NMT_NEIGHBORS_CACHE": str(ROOT / "resources"),
            # OTHER_SNAKEMAKE names a folder with another release of it, as `make test-lowest` installs one.
            "PYTHONPATH": os.pathsep.join(filter(None, [str(root / "src"), os.environ.get("OTHER_SNAKEMAKE")])),
        }
        self.environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    @property
    def out(self):
        return self.folder / "results" / self.config["name"]

    def copy(self, folder, *, times=True, metadata=True):
        """As `cp -a`, or without `times` as `cp -r`. Without `metadata`, .snakemake/ stays behind."""
        how = ["--archive" if times else "--recursive"]
        subprocess.run(["cp", *how, "--no-target-directory", self.folder, folder], check=True)
        if not metadata:
            shutil.rmtree(folder / ".snakemake")
        return Project(folder, copy.deepcopy(self.config), self.root)

    def command(self, *options):
        (self.folder / self.config_file).write_text(yaml.safe_dump(self.config, sort_keys=False))
        snakefile = str(self.root / "Snakefile")
        return [sys.executable, "-m", "snakemake", "--configfile", self.config_file, "-s", snakefile, *options]

    def start(self, *options):
        with self.log.open("w") as log:
            command = self.command(*options)
            return subprocess.Popen(
                command, cwd=self.folder, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )

    def output(self):
        return self.log.read_text()

    def run(self, *options, succeeds=True):
        status = self.start("--cores", "2", *options).wait(timeout=3000)
        assert (status == 0) == succeeds, self.output()[-6000:]
        return self.output()

    def planned(self, *options):
        return jobs_in(self.run("--dry-run", *options))

    def table(self, name):
        return pd.read_csv(self.out / name, sep="\t")

    def checkpoints(self):
        """The time and last update of every resumable checkpoint in the store."""
        return {
            path.parent.name: (
                path.stat().st_mtime_ns,
                json.loads((path.parent / "history.json").read_text())["history"][-1]["update"],
            )
            for path in (self.folder / "results/_models").glob("*/last.pt")
        }


def jobs_in(output):
    return Counter(name for name in re.findall(r"(?m)^(?:local)?rule (\w+):", output) if name != "all")
