# Table 1 with the values selected by search-fashion-mnist.yaml, over three seeds.
name: winners-fashion-mnist
dataset: {name: fashion-mnist}
latent: [2, 3]
seeds: [0, 1, 2]
network: {activation: silu}
train: {epochs: 66, lr: 2e-3, schedule: warm-cosine}
methods:
  - {model: ae}
  - {model: irae, metric: identity, alpha: 0.001}
  - {model: irae, metric: invden, latent: 2, alpha: 0.001, epsilon: 10}
  - {model: irae, metric: invden, latent: 3, alpha: 0.003, epsilon: 1}
