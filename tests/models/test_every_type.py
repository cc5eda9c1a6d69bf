"""Every type of text model that the installed transformers registers is read rightly, or refused."""

import json
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import every_type
import pytest
from every_type import TYPES
from project import ROOT


def outcomes(types):
    command = [sys.executable, ROOT / "tests/every_type.py", *types]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    assert done.returncode == 0, done.stderr[-3000:]
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith('{"type"')]


def test_a_marian_model_need_not_have_marians_tokenizer(tmp_path):
    assert every_type.outcomes("marian", tmp_path) == {"encoder": ("right", ""), "decoder": ("right", "")}


@pytest.mark.slow
def test_none_is_wrong_and_none_ends_in_a_traceback():
    with ThreadPoolExecutor(2) as pool:
        rows = sum(pool.map(outcomes, [TYPES[::2], TYPES[1::2]]), [])
    found = {(row["type"], part): row[part] for row in rows for part in ("encoder", "decoder") if part in row}
    for kind in ("refused", "not built"):
        print(kind, *(f"{name} ({part})" for (name, part), (outcome, _) in sorted(found.items()) if outcome == kind))
    assert not {key: why for key, (outcome, why) in found.items() if outcome in ("wrong", "traceback")}
    counts, manual = Counter((part, outcome) for (_, part), (outcome, _) in found.items()), ROOT / "docs/own-models.md"
    for part, title in {"encoder": "Encoders and language models", "decoder": "Translators' decoders"}.items():
        numbers = " | ".join(str(counts[part, outcome]) for outcome in ("right", "refused", "not built"))
        assert f"| {title} | {numbers} |" in manual.read_text()
