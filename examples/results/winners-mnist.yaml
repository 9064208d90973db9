# Table 1 with the values selected by search-mnist.yaml, over three seeds.
name: winners-mnist
dataset: {name: mnist}
latent: [2, 3]
seeds: [0, 1, 2]
network: {activation: silu}
train: {epochs: 40, lr: 2e-3, schedule: warm-cosine}
methods:
  - {model: ae}
  - {model: irae, metric: identity, latent: 2, alpha: 0.0003}
  - {model: irae, metric: identity, latent: 3, alpha: 0.001}
  - {model: irae, metric: invden, latent: 2, alpha: 0.0003, epsilon: 1}
  - {model: irae, metric: invden, latent: 3, alpha: 0.003, epsilon: 1}
