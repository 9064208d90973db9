# A sweep of a script that needs neither a dataset nor isosweep's Python package.
name: script-sweep

models:
  descent:
    command: [python3, descend.py]
    files: [descend.py]
    params: {lr: 1.0e-3, momentum: 0.0, iterations: 1000}

objective: {score: loss, direction: minimize}

methods:
  - {model: descent, lr: [1.0e-4, 1.0e-3, 1.0e-1], momentum: [0, 0.9]}
