# Checks the implementation against the paper with the paper's settings, on all 60,000 training rows.
name: paper-settings
dataset: {name: fashion-mnist, validation: 0}
network: {widths: [256, 256, 256, 256], activation: relu}
train: {epochs: 300, batch: 100, lr: 1e-4, schedule: constant}
methods:
  - {model: ae}
  # Without validation rows nothing can be selected, so α is the value selected by search-fashion-mnist.yaml.
  - {model: irae, metric: identity, alpha: 0.003}
