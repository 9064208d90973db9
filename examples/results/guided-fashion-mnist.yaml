# IRAEs that t-SNE of SimCLR's features guides, at 33 epochs instead of the paper's 300.
name: guided-fashion-mnist
dataset: {name: fashion-mnist}
seeds: [0, 1, 2]
train: {epochs: 33}
methods:
  - &guided {model: irae, latent: 2, alpha: 0.001, regularizer_batch: 25, guide: {model: tsne, input: {model: simclr}}, guide_weight: 1}
  - {<<: *guided, latent: [2, 3], input: {model: simclr}}
