"""The `default` network, whose steps all share one feature map."""
