# Selects α and ε for table 1 on validation rows, with one seed. winners-fashion-mnist.yaml reruns them with three seeds.
name: search-fashion-mnist
dataset: {name: fashion-mnist}
latent: [2, 3]
network: {activation: silu}
train: {epochs: 66, lr: 2e-3, schedule: warm-cosine}
search: halving
methods:
  - {model: irae, metric: identity, alpha: &alphas [0.0003, 0.001, 0.003]}
  - {model: irae, metric: invden, alpha: *alphas, epsilon: [1, 10]}
