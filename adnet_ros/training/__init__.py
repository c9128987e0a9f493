"""Training samples and stages. Needs the `train` extra."""
