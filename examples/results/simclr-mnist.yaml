# Table 1's SimCLR column and the identity metric, at a reduced budget: 20 epochs instead of the paper's 300.
name: simclr-mnist
dataset: {name: mnist}
train: {epochs: 20}
methods:
  - {model: ae}
  - {model: irae, metric: [identity, simclr], alpha: 0.001, simclr: {backbone: resnet18, epochs: 10}}
