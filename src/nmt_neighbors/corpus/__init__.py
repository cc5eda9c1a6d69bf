"""From users' files to cleaned, tokenised, disjoint sets."""
