# Compares bfloat16 with float32 where a step is expensive: under a ResNet-18's metric, with convolutions, and with a Hutchinson probe.
name: precision-sample
dataset: {name: fashion-sample}
seeds: [0, 1, 2]
network: {activation: silu}
train: {epochs: 4, lr: 3e-3, schedule: cosine, precision: [float32, bfloat16]}
methods:
  - {model: irae, metric: simclr, alpha: 0.003, simclr: {backbone: resnet18, epochs: 1}}
  - {model: irae, alpha: 0.003, latent: 16, network: {kind: conv, widths: [32, 64]}}
  - {model: irvae, latent: 16}
