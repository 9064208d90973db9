dataset: {path: wine.csv, id: sample, label: cultivar, validation: 0.2}
network: {widths: [8]}
train: {epochs: 2, batch: 50}
search: {strategy: tpe, trials: 12, batch: 2}
methods: [{model: irae, alpha: {log: [0.001, 1]}}]
