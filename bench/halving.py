#!/usr/bin/env python3
"""Compares halving with the whole α × ε grid on Fashion-MNIST, and prints the figures of docs/results.md."""

import argparse
import statistics

import fashion_mnist
import isosweep_cli

SEEDS = [0, 1, 2]
METHOD = {"model": "irae", "metric": "invden", "alpha": [0.001, 0.01, 0.1], "epsilon": [0.1, 1, 10]}


def run_and_summarize(study: isosweep_cli.Study, **keys: object) -> tuple[str, int]:
    """Runs the study with the given keys replaced. Returns the selected trial's table cells and the total steps of all trials."""
    study.update_keys(**keys)
    study.run()
    rows = study.read_results()
    selected = [row for row in rows if row["selected"] == "true"]
    validation, test = (statistics.mean(float(row[f"{split}_acc5"]) for row in selected) for split in ("validation", "test"))
    return f"{selected[0]['alpha']}, {selected[0]['epsilon']} | {validation:.2f} | {test:.2f}", sum(int(row["steps"]) for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    fashion_mnist.add_directory_argument(parser)
    dataset = fashion_mnist.make_dataset_config(parser.parse_args().data, validation=0.1)
    network = {"widths": [128] * 3}
    train = {"epochs": 9}
    seed_lists = [[seed] for seed in SEEDS] + [SEEDS]
    with isosweep_cli.create_study(dataset=dataset, network=network, train=train, methods=[METHOD]) as study:
        # Halving runs first, so that the grid resumes from its checkpoints.
        halving_results, grid_results = (
            [run_and_summarize(study, seeds=seeds, search=search) for seeds in seed_lists] for search in ("halving", "grid")
        )
    print("| seeds | halving's α, ε | val acc5 | acc5 | the grid's α, ε | val acc5 | acc5 | share of the steps |\n" + "|---" * 8 + "|")
    for seeds, (halving_cells, steps), (grid_cells, grid_steps) in zip(seed_lists, halving_results, grid_results, strict=True):
        print(f"| {', '.join(map(str, seeds))} | {halving_cells} | {grid_cells} | {steps / grid_steps:.0%} |")


if __name__ == "__main__":
    main()
