"""What needs two languages: neighbours in a translation, and word alignments. docs/across.md defines every number."""
