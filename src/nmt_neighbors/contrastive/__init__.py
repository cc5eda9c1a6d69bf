"""Whether a model scores a correct translation above one with a planted error. See docs/contrastive.md."""
