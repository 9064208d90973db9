# Table 1 of the paper, with its full grids. Estimate its cost with "isosweep plan" first.
# The paper's list of ε is garbled. These three values have the same meaning on any dataset (docs/method.md).
name: table1-mnist
dataset: {name: mnist}
latent: [2, 3]
network: {widths: [256, 256, 256, 256], activation: relu}
train: {epochs: 300, batch: 100, lr: 1e-4, schedule: constant}
methods:
  - {model: ae}
  - {model: irae, metric: identity, alpha: &alphas [1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 100]}
  - {model: irae, metric: invden, alpha: *alphas, epsilon: [0.1, 1, 10]}
  - {model: irae, metric: vgg16, alpha: *alphas, size: 32}
  - {model: irae, metric: simclr, alpha: *alphas, simclr: {backbone: resnet18, epochs: 100}}
