dataset: {path: wine.csv, id: sample, label: cultivar, validation: 0.2}
network: {widths: [8]}
train: {epochs: 4, batch: 50}
methods:
  - {model: ae, latent: [2, 4]}
  - {model: irae, metric: invden, components: 3}
  - {model: irae, metric: classifier, classifier: {widths: [8], epochs: 2}}
  - {model: irvae}
  - {model: pca}
  - {model: isomap}
  - {model: umap}
