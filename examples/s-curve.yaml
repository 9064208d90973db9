# Appendix A, with the paper's grid: the identity metric flattens the S-curve, and the height metric stretches its upper part.
name: s-curve
dataset: {name: s-curve}
network: {widths: [64, 64, 64]}
train: {epochs: 100, lr: 3e-3, schedule: cosine}
methods:
  - {model: ae}
  - {model: irae, metric: [identity, height], alpha: [1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 100]}
