# A PyTorch β-VAE beside PCA, selected by a score of its own. The python on PATH needs isosweep, PyTorch and scikit-learn.
name: beta-vae
dataset: {name: fashion-sample}

models:
  beta_vae:
    command: [python, vae.py]
    files: [vae.py]
    params: {beta: 1.0, lr: 1.0e-3, epochs: 18, batch: 100, width: 256}
    budget: epochs

scores:
  silhouette:
    command: [python, silhouette.py]
    files: [silhouette.py]

objective: {score: silhouette, direction: maximize}
# Nine candidates train for 2 epochs, the best three continue to 6, and the best of those to 18.
search: halving

methods:
  - {model: beta_vae, beta: [0.5, 2, 8], lr: [3.0e-4, 1.0e-3, 3.0e-3]}
  - {model: pca}
