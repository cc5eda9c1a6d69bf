"""What the Snakefile needs to know to plan an experiment. Nothing here imports Snakemake."""
