# The paper's ADNet-fast. What is not set here is as in paper.yaml.
network: patch
first_samples: 300
online_samples: 50
candidates: 64
adapt_every: 30
