# The paper's loss under the SimCLR metric, at the budget of guided-mnist.yaml.
name: feature-metric-mnist
dataset: {name: mnist}
train: {epochs: 20}
methods:
  - {model: irae, metric: [identity, simclr], alpha: 0.001}
