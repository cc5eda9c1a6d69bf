"""How long `nmt-neighbors explore` takes to start, and to answer for words all over the text.

python benchmarks/serve.py results/NAME
"""

import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import requests

from nmt_neighbors.analysis.stored import Analysis


def main() -> None:
    results = Path(sys.argv[1])
    stored, started = Analysis(results).runs[0], time.perf_counter()
    command = [Path(sys.executable).with_name("nmt-neighbors"), "explore", results]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = re.findall(r"http://\S+", server.stdout.readline())[0]
        print(f"started in {time.perf_counter() - started:.1f} s")
        seconds = []
        for place in np.random.default_rng(0).choice(stored.text.places, 30).tolist():
            question = {"system": stored.run.path, "layer": stored.top, "view": "other", "place": place}
            response = requests.get(f"{address}api/listing", question, timeout=60)
            assert len(response.json()["neighbors"]) == stored.settings.k
            seconds.append(response.elapsed.total_seconds())
        server.terminate()
    print(f"{len(stored.text.tokens):,} states: median {np.median(seconds):.2f} s, longest {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
