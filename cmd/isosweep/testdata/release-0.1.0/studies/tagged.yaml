dataset: {path: wine.csv, id: sample, label: cultivar, validation: 0.2}
network: {widths: [8]}
train: {epochs: 5, batch: 50}
methods: [{model: irae, alpha: 0.1, latent: 4}]
