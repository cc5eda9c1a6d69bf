"""The steps of an analysis, in their order: text, register, pool, annotate, search, measure, overlap and across."""
