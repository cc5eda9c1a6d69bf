"""Fetching corpora, wordnets and models into the cache."""
