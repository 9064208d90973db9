"""Times calls through the Python package beside the commands that they run."""

import json
import os
import subprocess
import sys
from functools import partial
from itertools import count
from pathlib import Path

import isosweep_cli
import numpy as np
import pandas as pd
from timing import compare, time_call

PACKAGE_DIRECTORY = str(isosweep_cli.ROOT / "python")
ROW_COUNT, COLUMN_COUNT = 10_000, 50
KEYS = {"train": {"epochs": 3}, "methods": [{"model": "irae"}]}


def time_process(directory: Path, *command: str) -> float:
    environment = os.environ | {"PYTHONPATH": PACKAGE_DIRECTORY}
    return time_call(lambda: subprocess.run(command, cwd=directory, env=environment, check=True, capture_output=True))


def compare_python_calls(rounds: int) -> None:
    """Prints rows whose first time is the command's, on files that exist, and whose second is Python's, on data in memory."""
    sys.path.insert(0, PACKAGE_DIRECTORY)
    import isosweep

    for name in [name for name in os.environ if name.startswith("ISOSWEEP_")]:
        del os.environ[name]
    os.environ["ISOSWEEP_DEVICE"] = "cpu"
    os.environ["PATH"] = f"{isosweep_cli.ROOT / 'bin'}{os.pathsep}{os.environ['PATH']}"
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(ROW_COUNT, COLUMN_COUNT))).add_prefix("x")
    with isosweep_cli.create_study(dataset="rows.parquet", **KEYS) as study:
        directory = study.directory
        frame.to_parquet(directory / "rows.parquet")
        home_numbers = count()

        def time_command(*arguments: str) -> float:
            return time_process(directory, "isosweep", *arguments)

        def time_command_run(home_number: int) -> float:
            return time_command("run", "study.yaml", f"--home=home-{home_number}", f"--out=results-{home_number}")

        def time_python_run(home_number: int) -> float:
            return time_call(lambda: isosweep.run(KEYS, frame, progress=False, home=directory / f"home-{home_number}"))

        size = f"{ROW_COUNT:,} × {COLUMN_COUNT}"
        compare(
            f"a new study, {size}", lambda: time_command_run(next(home_numbers)), {"": lambda: time_python_run(next(home_numbers))}, rounds
        )
        compare("the same study, cached", partial(time_command_run, 0), {"": partial(time_python_run, 0)}, rounds)

        results = isosweep.run(KEYS, frame, progress=False, home=directory / "home-0")
        model = isosweep.load_model(results["id"][0], home=directory / "home-0")
        time_embed = partial(time_command, "embed", str(model.directory), "rows.parquet", "--out=embeddings.npy")
        compare(f"embed or transform, {size}", time_embed, {"": partial(time_call, lambda: model.transform(frame))}, rounds)

        (directory / "params.json").write_text(json.dumps({"seed": 0}))
        time_script = partial(time_process, directory, sys.executable, "-c")
        compare(
            "a script that reads its parameters, without and with get_trial",
            partial(time_script, "import json; json.load(open('params.json'))"),
            {"": partial(time_script, "import isosweep; isosweep.get_trial()")},
            rounds,
        )
