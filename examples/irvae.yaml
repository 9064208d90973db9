# Figure 10: variational autoencoders under each metric.
name: irvae
dataset: {name: mnist}
network: {activation: relu}
train: {epochs: 300, lr: 1e-4, schedule: constant}
methods:
  - {model: vae}
  - {model: irvae, metric: [identity, invden, simclr, vgg16], alpha: [1, 10, 100, 1000], size: 32}
