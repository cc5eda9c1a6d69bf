import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from project import ROOT

from nmt_neighbors.cli import main
from nmt_neighbors.selftest import estimate
from nmt_neighbors.selftest.worker import Failure, Worker


def selftest(environment, folder, *options):
    """The exit status, each row's result and detail by its name, and all that was printed."""
    command = [Path(sys.executable).with_name("nmt-neighbors"), "selftest", "--keep", folder / "kept", *options]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    rows = re.findall(r"(?m)^(.+?) +(pass|FAIL|skipped) +\d* +(.*)$", done.stdout)
    return done.returncode, {name: (result, detail) for name, result, detail in rows}, done.stdout + done.stderr


def with_result(rows, wanted):
    return {name for name, (result, _) in rows.items() if result == wanted}


def test_it_passes_on_the_pretend_gpu(pretend_gpu, tmp_path):
    status, rows, printed = selftest(pretend_gpu(), tmp_path, "--no-speed")
    assert status == 0, printed
    assert rows["device"][1].startswith("Pretend GPU") and "train on cuda" in rows["Snakemake"][1]
    assert with_result(rows, "skipped") == {"two processes"} and len(with_result(rows, "pass")) == 24


@pytest.mark.slow
def test_on_a_cpu_it_skips_by_name_what_is_not_installed(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nsys.modules.update(dict.fromkeys(['faiss', 'spacy', 'stanza', 'snakemake']))\n"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    status, rows, printed = selftest(environment, tmp_path, "--only", "convs2s", "search:", "parse", "snakemake")
    assert status == 0, printed
    skipped = {rows[name][1] for name in with_result(rows, "skipped")}
    assert skipped == {f"{name} is not installed" for name in ("FAISS", "spaCy", "Stanza", "Snakemake")}
    assert rows["device"][1].startswith("the CPU") and len(with_result(rows, "pass")) == 7


@pytest.mark.slow
def test_all_of_it_passes_on_a_cpu_and_gives_the_papers_hours(tmp_path):
    status, rows, printed = selftest(os.environ, tmp_path, "--device", "cpu")
    assert status == 0 and len(with_result(rows, "pass")) == len(rows) == 28, printed
    rate = float(rows["speed: the paper's lstm"][1].split()[0].replace(",", ""))
    hours = float(re.search(r"hours on this device: lstm ([\d,.]+),", printed)[1].replace(",", ""))
    assert hours == pytest.approx(2 * 10 * 4.4e6 * 29 / rate / 3600, rel=0.02)


def test_the_estimate_for_the_search_counts_every_part_of_four_models():
    columns = 2 * (1024 + 512 + 512 + 512)
    assert estimate.search_hours(1e9) == pytest.approx(2.8e6 * 1.4e6 * columns / 1024 / 1e9 / 3600)


def test_a_tensor_left_on_the_cpu_fails_its_check(pretend_gpu, tmp_path):
    for name in ("src", "config"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "Snakefile", tmp_path)
    path = tmp_path / "src/nmt_neighbors/models/fairseq_model.py"
    path.write_text(path.read_text().replace("return tokens.to(self._device),", "return tokens,"))
    environment = pretend_gpu(os.environ | {"PYTHONPATH": str(tmp_path / "src")})
    status, rows, printed = selftest(environment, tmp_path, "--only", "convs2s: dump")
    assert status == 1 and "same device" in rows["convs2s: dump states"][1]
    assert "Traceback" not in printed and "Traceback" in (tmp_path / "kept/selftest.log").read_text()


def test_wrong_products_fail_training_scoring_and_the_search(pretend_gpu, tmp_path):
    environment = pretend_gpu() | {"PRETEND_GPU_FAULT": "wrong products"}
    status, rows, _ = selftest(environment, tmp_path, "--only", "convs2s: train", "huggingface: score", "exact")
    assert status == 1 and with_result(rows, "pass") == {"device"}
    assert "the gradients (float32): off by" in rows["convs2s: train"][1]
    assert "the scores: off by" in rows["huggingface: score"][1] and "neighbours are wrong" in rows["search: exact"][1]


def test_a_gpu_without_kernels_fails_at_once(pretend_gpu, tmp_path):
    status, rows, _ = selftest(pretend_gpu() | {"PRETEND_GPU_FAULT": "no kernels"}, tmp_path)
    assert status == 1 and list(rows) == ["device"] and "no kernel image" in rows["device"][1]


def test_a_failing_driver_does_not_pass_on_the_cpu(tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'Driver/library version mismatch'; exit 18\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    status, rows, _ = selftest(os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}, tmp_path)
    assert status == 1 and "Driver/library version mismatch" in rows["device"][1]


def test_a_crash_fails_one_check_and_the_next_runs(tmp_path):
    class Crash:
        def __reduce__(self):
            return os._exit, (7,)

    worker = Worker(tmp_path / "log")
    with pytest.raises(Failure, match="ended with status 7"):
        worker.call("files.digest.of_value", Crash())
    assert len(worker.call("files.digest.of_value", 1)) == 64
    worker.stop()


def test_an_unknown_check_is_refused(capsys, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert main(["selftest", "--only", "lsmt"]) == 1 and "lstm: train" in capsys.readouterr().err
