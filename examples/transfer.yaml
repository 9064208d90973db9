# Transfer without ImageNet: a classifier of MNIST's digits gives the metric for Fashion-MNIST.
name: transfer
dataset: {name: fashion-mnist}
train: {epochs: 5, precision: bfloat16}
methods:
  - {model: irae, metric: identity, alpha: 0.01}
  - {model: irae, metric: classifier, alpha: 0.01, classifier: {dataset: mnist}}
