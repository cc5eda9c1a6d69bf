"""Installing fairseq, which cannot be a declared dependency: current pip rejects its pins."""

import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from nmt_neighbors.errors import InputError, raise_all
from nmt_neighbors.locations import WORKFLOW


def is_installed() -> bool:
    return importlib.util.find_spec("fairseq") is not None


def obstacles() -> list[str]:
    """What stands in the way of building fairseq, if it is not there yet."""
    found = []
    if not is_installed():
        compiler = (os.environ.get("CXX") or sysconfig.get_config_var("CXX") or "c++").split()[0]
        if not shutil.which(compiler):
            found.append(f"building fairseq needs a C++ compiler, and '{compiler}' was not found: install g++")
        if not (Path(sysconfig.get_path("include")) / "Python.h").exists():
            found.append("building fairseq needs Python's headers (Python.h): install python3.11-dev")
    return found


def install() -> None:
    if is_installed():
        return
    raise_all("fairseq cannot be installed", obstacles())
    print("Building fairseq 0.12.2, once; this takes about a minute.", file=sys.stderr)
    pin = WORKFLOW / "envs" / "fairseq.txt"
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--require-hashes", "-r", str(pin)]
    if subprocess.run(command, check=False).returncode:
        raise InputError("pip could not build fairseq; its messages are above")
    importlib.invalidate_caches()
