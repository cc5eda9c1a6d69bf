#!/usr/bin/env bash
# Written by `make pins`; do not edit.
set -eu
echo 'fairseq==0.12.2 --hash=sha256:34f1b18426bf3844714534162f065ab733e049597476daa35fffb4d06a92b524' > "$CONDA_PREFIX/fairseq.txt"
"$CONDA_PREFIX/bin/python" -m pip install --no-deps --require-hashes -r "$CONDA_PREFIX/fairseq.txt"
if [ -n "${TORCH_INDEX:-}" ]; then
  "$CONDA_PREFIX/bin/python" -m pip uninstall --yes torch
  PIP_INDEX_URL="$TORCH_INDEX" "$CONDA_PREFIX/bin/python" -m pip install torch==2.13.0
fi
