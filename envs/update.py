"""Write the pins and the conda environments from the packages that are installed: `make pins`."""

from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

HERE = Path(__file__).parent
HEADER = "# Written by `make pins`; do not edit.\n"
SUBMITTING_HOST_ONLY = {"snakemake", "snakemake-executor-plugin-slurm", "snakemake-executor-plugin-cluster-generic"}
OTHER_CUDA_BUILD = """if [ -n "${{TORCH_INDEX:-}}" ]; then
  "$CONDA_PREFIX/bin/python" -m pip uninstall --yes torch
  PIP_INDEX_URL="$TORCH_INDEX" "$CONDA_PREFIX/bin/python" -m pip install {torch}
fi
"""


def pins(extras: set[str], skip: set[str]) -> list[str]:
    """Everything that the project needs with these extras, less torch's CUDA libraries, which torch pins itself."""
    found: dict[str, set[str]] = {}
    waiting = [("nmt-neighbors", extras)]
    while waiting:
        name, wanted = waiting.pop()
        if name in skip or name.startswith(("nvidia-", "cuda-", "triton")) or (name in found and wanted <= found[name]):
            continue
        found[name] = found.get(name, set()) | wanted
        for needed in map(Requirement, metadata.requires(name) or []):
            if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in wanted | {""}):
                waiting.append((canonicalize_name(needed.name), needed.extras))
    return [
        f"{name}=={metadata.version(name).split('+')[0]}" for name in sorted(found.keys() - {"nmt-neighbors", "pip"})
    ]


def main() -> None:
    (HERE / "pins.txt").write_text(HEADER + "".join(f"{pin}\n" for pin in pins({"all", "dev"}, set())))
    fairseq, gpu_faiss = ((HERE / name).read_text().strip() for name in ("fairseq.txt", "faiss-gpu.txt"))
    for name in ("cpu", "gpu"):
        chosen = pins({"all"}, SUBMITTING_HOST_ONLY)
        chosen = [gpu_faiss if name == "gpu" and pin.startswith("faiss-cpu") else pin for pin in chosen]
        head = "channels:\n  - conda-forge\ndependencies:\n  - python=3.11\n  - pip\n  - pip:\n"
        (HERE / f"{name}.yaml").write_text(HEADER + head + "".join(f"      - {pin}\n" for pin in chosen))
        install = f"echo '{fairseq}' > \"$CONDA_PREFIX/fairseq.txt\"\n"
        install += (
            '"$CONDA_PREFIX/bin/python" -m pip install --no-deps --require-hashes -r "$CONDA_PREFIX/fairseq.txt"\n'
        )
        if name == "gpu":
            torch = next(pin for pin in chosen if pin.startswith("torch=="))
            install += OTHER_CUDA_BUILD.format(torch=torch)
        (HERE / f"{name}.post-deploy.sh").write_text(f"#!/usr/bin/env bash\n{HEADER}set -eu\n{install}")


if __name__ == "__main__":
    main()
