# Table 2's columns that need no ImageNet weights, at a reduced budget. docs/results.md ran it with a path to a
# directory with the first 4,000 training and 1,000 test records.
name: cifar10-sample
dataset: {name: cifar10}
train: {epochs: 100}
search: halving
methods:
  - {model: [raw, pca, ae]}
  - {model: irae, metric: [identity, invden, simclr], alpha: [0.0003, 0.001, 0.003], simclr: {epochs: 50}}
