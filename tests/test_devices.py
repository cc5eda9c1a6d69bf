"""With a stand-in for nvidia-smi: which cards jobs get, not what they compute on them."""

import contextlib
import os
import re
import threading

import pytest
import toy
import yaml
from project import Project

from nmt_neighbors import InputError, devices
from nmt_neighbors.cli import main
from nmt_neighbors.workflow.needs import Need


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """driver(script) installs an nvidia-smi, on a machine where nothing has been said about cards."""

    def install(script):
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "nvidia-smi").chmod(0o755)
        devices._driver.cache_clear()

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    for name in ("CUDA_VISIBLE_DEVICES", *devices._SCHEDULER_VARIABLES):
        monkeypatch.delenv(name, raising=False)
    yield install
    devices._driver.cache_clear()


@pytest.fixture
def two_gpus(driver):
    driver(f"echo GPU-a{os.getpid()}; echo GPU-b{os.getpid()}")


@pytest.fixture
def failing_driver(driver):
    driver("echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18")


@pytest.mark.parametrize(
    "visible, expected", [("1", "b"), ("GPU-b", "b"), ("1, 0", "ba"), ("0,GPU-a", "a"), ("0,7,1", "a"), ("-1,0", "")]
)
def test_a_gpu_has_one_name_however_it_is_given(two_gpus, monkeypatch, visible, expected):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    with devices.reserve(len(expected)) if expected else contextlib.nullcontext(devices.gpus()) as held:
        assert held == [f"GPU-{letter}{os.getpid()}" for letter in expected]


def test_a_failing_driver_is_an_error_unless_the_device_is_the_cpu(failing_driver, tmp_path, capsys):
    with pytest.raises(InputError, match="status 18.*version mismatch"), devices.acquire("gpu", 1, False):
        pass
    with pytest.raises(InputError, match="version mismatch"), devices.acquire("auto", 1, scheduled=True):
        pass
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(toy.config(tmp_path) | {"device": "auto"}))
    assert main(["check", "--configfile", str(tmp_path / "config.yaml")]) == 1
    assert re.search("device: cpu.*version mismatch", capsys.readouterr().err)
    assert main(["check", "--configfile", str(tmp_path / "config.yaml"), "--config", "device=cpu"]) == 0


@pytest.mark.parametrize(
    "variable, scheduled", [("SLURM_STEP_GPUS", True), ("CUDA_VISIBLE_DEVICES", True), ("SLURM_JOB_GPUS", False)]
)
def test_an_allotted_gpu_that_is_missing_is_an_error_under_auto(failing_driver, monkeypatch, variable, scheduled):
    monkeypatch.setenv(variable, "0")
    with pytest.raises(InputError, match="version mismatch"), devices.acquire("auto", 1, scheduled):
        pass


def test_concurrent_jobs_get_different_gpus_and_the_next_waits(two_gpus):
    got = []

    def third():
        with devices.reserve(2) as cards:
            got.extend(cards)

    waiting = threading.Thread(target=third)
    with devices.reserve(1) as first, devices.reserve(1) as second:
        assert sorted(first + second) == devices.gpus()
        waiting.start()
        waiting.join(0.5)
        assert not got
    waiting.join()
    assert got == devices.gpus()


def test_an_absent_gpu_is_an_error_unless_the_device_is_auto(two_gpus, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(InputError, match="this machine shows 0"), devices.acquire("gpu", 1, scheduled=True):
        pass
    with devices.acquire("auto", 1, scheduled=True) as device:
        assert device == "cpu"


def test_a_gpu_that_torch_cannot_use_is_an_error(two_gpus):
    with pytest.raises(InputError, match="this build of torch cannot use it"), devices.acquire("auto", 1, False):
        pass


def test_rules_ask_for_gpus_and_keep_to_the_limits(two_gpus, tmp_path):
    config = toy.config(tmp_path, systems=["lstm"], directions=["en-de"]) | {
        "device": "auto",
        "limits": {"runtime": 45},
    }
    config["systems"]["lstm"]["training"]["processes"] = 2
    output = Project(tmp_path, config).run("--dry-run")
    asked = {rule: int(n) for rule, n in re.findall(r"(?ms)^rule (\w+):.*?resources:[^\n]*gpu=(\d)", output)}
    assert {rule: n for rule, n in asked.items() if n} == {"train": 2, "encode": 1, "translate": 1, "search": 1}
    assert max(map(int, re.findall(r"runtime=(\d+)", output))) == 45


def test_memory_and_time_grow_with_input_and_attempts():
    need = Need(mem_mb=(1500, 2000), runtime=(15, 60))
    assert [need.amount("mem_mb", 3000, attempt, gpus=0) for attempt in (1, 2, 3)] == [7500, 15_000, 30_000]
    assert need.amount("mem_mb", 0, attempt=1, gpus=0) == 1500
