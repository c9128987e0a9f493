"""The network of the ADNet paper, which sees a fresh patch at every step."""
