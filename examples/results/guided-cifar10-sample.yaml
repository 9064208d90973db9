# Two ways to use ImageNet features. docs/results.md ran it on the same sample as cifar10-sample.yaml, and the first method with seed 0 only.
name: guided-cifar10-sample
dataset: {name: cifar10}
seeds: [0, 1, 2]
train: {epochs: 30}
methods:
  - {model: irae, alpha: 0.001, regularizer_batch: 25, guide: {model: pca, input: {model: resnet18, size: 128}}}
  - {model: irae, alpha: 0.001, regularizer_batch: 25, input: {model: resnet18, size: 128}, network: {widths: [512]}}
