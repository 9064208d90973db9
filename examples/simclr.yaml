# The SimCLR metric and the identity metric on Fashion-MNIST, at a budget of about 20 minutes on two cores.
name: simclr
dataset: {name: fashion-mnist}
train: {epochs: 3}
methods:
  - {model: ae}
  - {model: irae, metric: identity, alpha: 0.01}
  - {model: irae, metric: simclr, alpha: 0.01, simclr: {backbone: resnet18, epochs: 3, grey_jitter: [0, 0.8]}}
  # This trial is included for its baseline row, which scores the untrained network.
  - {model: irae, metric: simclr, alpha: 0, simclr: {backbone: resnet18, epochs: 0}}
