dataset: {path: wine.csv, id: sample, label: cultivar, validation: 0.2}
network: {widths: [8]}
train: {epochs: 600, batch: 50, lr: 0.001}
search: {strategy: halving, rungs: 2}
methods: [{model: irae, alpha: [0.001, 0.1, 10]}]
