# The box corrector as published (Jiang, Shin and Ko, ICASSP 2018). Its weights are too large to
# ship: `adnet train refiner DATA --profile paper` makes them, and a profile that names them.
network: pool5
weights: paper.safetensors
start_spread: 3
min_value: -100
second_looks: 0
detection_share: 1
heed_occlusion: false
fine_tune_every: 10
discount: 0.9
replay_size: 1000
batch_size: 100
new_transitions: 4
learning_rate: 1.0e-6
