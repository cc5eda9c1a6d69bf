# One machine with GPUs: snakemake --profile profiles/workstation
# No more GPU jobs start than there are GPUs, and each locks its own.
__use_yte__: true
__definitions__:
  - from nmt_neighbors.devices import gpus
cores: all
resources:
  gpu: ?max(1, len(gpus()))
retries: 1
keep-going: true
rerun-incomplete: true
