# Figure 2: a classifier's last two hidden units as the feature network.
name: two-moons
dataset: {name: two-moons}
latent: [1, 2]
network: {widths: [64, 64]}
train: {epochs: 30, lr: 3e-3, schedule: cosine}
classifier: {widths: [32, 32, 2], epochs: 20, lr: 1e-2}
methods:
  - {model: ae}
  - {model: irae, metric: [identity, classifier], alpha: 0.01}
