"""The training loop: `fit` and `predict`, eager and compiled."""
