# Any other scheduler: copy this folder and change the three commands, which are written for PBS Pro.
# The config's `cluster` settings arrive as resources; the defaults below apply where it has none.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  qsub -V -j oe -o .snakemake/ -N {rule} -l walltime={resources.runtime}:00
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb:ngpus={resources.gpu}
  -q {resources.slurm_partition} -A {resources.slurm_account}
# Given a job's id, this prints running, success or failed. Without it a killed job would be awaited for ever.
# A server that keeps no history forgets a finished job. That counts as success, and Snakemake then checks its outputs.
cluster-generic-status-cmd: >-
  sh -c '(qstat -xf "$0" || qstat -f "$0") 2>&1 |
  awk "/job_state/ {s=\$3} /Exit_status/ {e=\$3} /Unknown Job Id/ {s=\"F\"; e=\"0\"}
  END {print s != \"F\" ? \"running\" : e == \"0\" ? \"success\" : \"failed\"}"'
cluster-generic-cancel-cmd: qdel
default-resources:
  slurm_partition: workq
  slurm_account: default
jobs: 64
local-cores: 2
retries: 2
keep-going: true
rerun-incomplete: true
latency-wait: 60
