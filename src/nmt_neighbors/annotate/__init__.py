"""Lemmas, universal tags and one constituency tree for each sentence."""
