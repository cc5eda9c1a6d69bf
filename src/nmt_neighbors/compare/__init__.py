"""Results across seeds and systems: pooled means, differences, and verdicts on the paper's claims."""
