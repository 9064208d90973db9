# Compares bfloat16 with float32, over seeds and metrics.
name: precision
dataset: {name: fashion-mnist}
seeds: [0, 1, 2]
network: {activation: silu}
train: {epochs: 10, lr: 3e-3, schedule: cosine, precision: [float32, bfloat16]}
methods:
  - {model: ae}
  - {model: irae, metric: [identity, invden, mahalanobis], alpha: 0.003}
