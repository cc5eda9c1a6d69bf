"""Cosine nearest neighbours, in both views."""
