dataset: {path: wine.csv, id: sample, label: cultivar, validation: 0.2}
network: {widths: [8]}
train: {epochs: 1000, batch: 50}
methods: [{model: irae}]
