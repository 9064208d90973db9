# Every classical method, an IRAE, and an IRAE under a metric that one of them learned.
dataset: {name: fashion-sample}
train: {epochs: 20, precision: bfloat16}
methods:
  - {model: [raw, pca, mds, ica]}
  # These five share one neighbour graph for each number of neighbours.
  - {model: [isomap, le, lle, lpp, npe], neighbors: [10, 20]}
  - {model: umap}
  # These two learn from the training labels.
  - {model: [rca, itml]}
  - {model: irae, metric: identity, alpha: 0.001}
  - {model: irae, metric: mahalanobis, mahalanobis: {model: rca}, alpha: 0.001}
