"""Reading, merging and validating an experiment's config."""
