"""The GPU paths on a CPU, under tests/pretend_gpu: a tensor on the wrong device fails here as it would on a card."""

import subprocess
import sys

import pytest
from project import ROOT


def python(environment, *arguments):
    return subprocess.run([sys.executable, *arguments], env=environment, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize(
    "statement, error",
    [
        ("card + torch.ones(3)", "same device"),
        ("torch.ones(3)[card.long()]", "same device"),
        ("card.numpy()", "can't convert cuda:0"),
    ],
)
def test_it_raises_where_cuda_would(pretend_gpu, statement, error):
    done = python(
        pretend_gpu(), "-c", f"import torch; card = torch.ones(3).cuda(); print(card.sum().item()); {statement}"
    )
    assert done.stdout == "3.0\n" and error in done.stderr


def test_the_tests_for_a_gpu_pass(pretend_gpu):
    chosen = ["tests/test_gpu.py", "tests/search/test_engines.py", "-k", "gpu or GPU"]
    done = python(pretend_gpu(), "-m", "pytest", "-q", "-p", "no:cacheprovider", *chosen)
    assert done.returncode == 0 and "9 passed" in done.stdout, done.stdout[-6000:]
