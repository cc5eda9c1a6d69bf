"""The seam with fairseq: importing it, our plugin, and reading checkpoints safely."""
