"""Running encoders over the held-out text and writing bundles."""
