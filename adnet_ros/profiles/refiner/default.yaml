# Every setting at its default; docs/settings.md lists them.
weights: default.safetensors
