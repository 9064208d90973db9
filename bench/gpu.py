#!/usr/bin/env python3
"""Times IRAE steps and a sweep on the first GPU alternately with PyTorch, and prints the ratios."""

import argparse

import fashion_mnist
import isosweep_cli
import step_peers
import torch
from optuna_sweep import Sweep
from steps import StepTimer, load_values
from sweeps import compare_sweep
from timing import TABLE_HEADER, compare
from workload import Workload


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    fashion_mnist.add_directory_argument(parser)
    parser.add_argument("--rounds", type=int, default=2, help="timed rounds of each row")
    parser.add_argument("--epochs", type=int, default=3, help="epochs of the sweep's trials")
    parser.add_argument(
        "--at-a-time", type=int, default=9, help="concurrent trials on the GPU: slots of isosweep and processes of the peer"
    )
    arguments = parser.parse_args()
    torch.set_default_device("cuda")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n{TABLE_HEADER}")
    large_workload = Workload(latent=32, batch=1000, batches=6)
    for workload, trial_count in (Workload(), 1), (large_workload, 1), (Workload(), 8):
        values = load_values(workload, arguments.data)
        with isosweep_cli.create_study() as study:
            study.device = "cuda"
            name = f"IRAE step, m = {workload.latent}, batch {workload.batch}, {trial_count} at a time beside the peer's 1"
            step_timer = StepTimer(study, workload, values, trial_count)
            peers = step_peers.make_torch_timers(workload, step_peers.prepare_arrays(workload, values))
            compare(name, step_timer, peers, arguments.rounds)
    sweep = Sweep(str(arguments.data), arguments.epochs, device="cuda")
    name = f"sweep: 9 values of α, {arguments.at_a_time} at a time"
    print("", *compare_sweep(sweep, ["float32"], arguments.at_a_time, name, arguments.rounds), sep="\n")


if __name__ == "__main__":
    main()
