# A first sweep, on the 7,000 Fashion-MNIST images embedded in the binary.
name: demo
dataset: {name: fashion-sample, validation: 0.1}
latent: 2
train: {epochs: 20}
methods:
  - {model: ae}
  # regularizer_batch estimates the regulariser on a quarter of each batch, which makes a training step cheaper.
  - {model: irae, metric: identity, alpha: [0.001, 0.01], regularizer_batch: 25}
  - {model: irae, metric: invden, alpha: 0.001, epsilon: 10, regularizer_batch: 25}
  # A guided IRAE takes its clusters from another method, and adds a decoder and nearly isometric distances.
  - {model: irae, alpha: 0.001, regularizer_batch: 25, guide: {model: umap, input: {model: pca, latent: 50}}}
  # Distances and reconstruction errors are measured in the features that SimCLR learns.
  - {model: irae, metric: simclr, alpha: 0.001, regularizer_batch: 25, feature_loss_weight: 0.05}
