# The second paper's methods and UMAP, with their defaults, on the splits of table 1.
name: classical-mnist
dataset: {name: mnist}
latent: [2, 3]
methods:
  - {model: [raw, pca, mds, ica, isomap, le, lle, lpp, npe, umap, rca, itml]}
