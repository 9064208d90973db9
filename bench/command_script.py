"""The script that commands.py gives to every tool. It follows isosweep's contract of files, and sleeps instead of computing.

It appends each step to the file step_log, and prints a line after each checkpoint.
"""

import json
import os
import time


def compute_loss(index: int) -> float:
    return float((index - 3) ** 2)


def main() -> None:
    with open("params.json") as file:
        params = json.load(file)
    first_step = 0
    if os.path.exists("checkpoint"):
        with open("checkpoint") as file:
            first_step = int(file.read())
    for step in range(first_step + 1, params["step_count"] + 1):
        time.sleep(params["step_seconds"])
        with open(params["step_log"], "a") as file:
            file.write(f"{params['index']} {step}\n")
        if step % params["checkpoint_steps"] == 0:
            with open("checkpoint.new", "w") as file:
                file.write(str(step))
            os.replace("checkpoint.new", "checkpoint")
            print(step, flush=True)
    with open("outputs/scores.json", "w") as file:
        json.dump({"validation": {"loss": compute_loss(params["index"])}}, file)


if __name__ == "__main__":
    main()
