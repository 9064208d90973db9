# An IRAE that UMAP of SimCLR's features guides, at 20 epochs instead of the paper's 300.
name: guided-mnist
dataset: {name: mnist}
latent: [2, 3]
seeds: [0, 1, 2]
train: {epochs: 20}
methods:
  - {model: irae, alpha: 0.001, regularizer_batch: 25, guide: {model: umap, input: {model: simclr}}}
