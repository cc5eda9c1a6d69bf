"""Training with fairseq, in a store that outlives experiments."""
