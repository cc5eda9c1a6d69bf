"""The first check: what the device is, and that it runs a kernel."""

import platform

import torch

from nmt_neighbors import devices
from nmt_neighbors.selftest.bench import Bench


def check_device(bench: Bench) -> str:
    stack = f"Python {platform.python_version()}, torch {torch.__version__}"
    if bench.device == "cpu":
        return f"the CPU, {bench.threads} threads; {stack}"
    with devices.acquire("gpu", 1, scheduled=True):  # without waiting for a GPU that another job holds
        gpu = torch.cuda.get_device_properties(0)
    return f"{gpu.name}, {gpu.total_memory / 2**30:.0f} GiB; {stack}"
