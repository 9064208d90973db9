"""Minimizes Rosenbrock's function by gradient descent with momentum. It uses only files, as a script in any language can."""

import json
from pathlib import Path

params = json.loads(Path("params.json").read_text())
x, y = -1.0, 1.0
velocity_x = velocity_y = 0.0
with open("progress.jsonl", "a", buffering=1) as progress:
    for step in range(1, params["iterations"] + 1):
        gradient_x = 2 * (x - 1) - 400 * x * (y - x * x)
        gradient_y = 200 * (y - x * x)
        velocity_x = params["momentum"] * velocity_x - params["lr"] * gradient_x
        velocity_y = params["momentum"] * velocity_y - params["lr"] * gradient_y
        x += velocity_x
        y += velocity_y
        loss = (1 - x) * (1 - x) + 100 * (y - x * x) * (y - x * x)
        print(json.dumps({"step": step, "total": params["iterations"], "loss": loss}), file=progress)

# A loss that has become NaN marks the trial as diverged.
Path("outputs/scores.json").write_text(json.dumps({"validation": {"loss": loss}}))
Path("outputs/minimum.json").write_text(json.dumps({"x": x, "y": y}))
