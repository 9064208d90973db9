# Selects the hyperparameters shared by all results, on validation rows, together with recipe-mnist.yaml.
name: recipe-fashion-mnist
dataset: {name: fashion-mnist}
train: {epochs: 20, schedule: warm-cosine}
methods:
  - {model: irae, alpha: 0.003, network: {activation: relu}, train: {lr: [1e-3, 2e-3], precision: bfloat16}}
  - {model: irae, alpha: 0.003, network: {activation: silu}, train: {lr: [1e-3, 2e-3, 4e-3, 8e-3], precision: bfloat16}}
  - {model: irae, alpha: 0.003, network: {activation: silu}, train: {lr: [2e-3, 4e-3], precision: float32}}
