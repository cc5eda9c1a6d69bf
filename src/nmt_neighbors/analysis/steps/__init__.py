"""The steps of an analysis, in their order: text, bring, pool, annotate, search, measure and overlap."""
