# The paper's loss under an ImageNet metric, on the sample and at the budget of guided-cifar10-sample.yaml.
name: feature-metric-cifar10-sample
dataset: {name: cifar10}
train: {epochs: 30}
methods:
  - {model: irae, metric: [identity, resnet18], alpha: 0.001, size: 32}
