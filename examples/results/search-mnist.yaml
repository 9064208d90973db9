# Selects α and ε for table 1 on validation rows, with one seed. winners-mnist.yaml reruns them with three seeds.
name: search-mnist
dataset: {name: mnist}
latent: [2, 3]
network: {activation: silu}
train: {epochs: 40, lr: 2e-3, schedule: warm-cosine}
search: halving
methods:
  - {model: irae, metric: identity, alpha: &alphas [0.0003, 0.001, 0.003]}
  - {model: irae, metric: invden, alpha: *alphas, epsilon: [1, 10]}
