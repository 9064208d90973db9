#!/usr/bin/env python3
"""Measures the orchestration overhead per trial and the speed-up from a second worker, for docs/performance.md.

The rows "team" and "scaling" need temporal and minio on PATH, and "scaling" needs two cores.
"""

import argparse
import json
import os
import random
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import isosweep_cli
from timing import compare

TINY_STUDY = {"dataset": {"path": "rows.csv"}, "network": {"widths": [4]}, "train": {"epochs": 1}, "methods": [{"model": "ae"}]}
REALISTIC_STUDY = {"dataset": {"name": "fashion-sample", "limit": 2000}, "train": {"epochs": 20}, "methods": [{"model": "irae"}]}


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until_served(url: str) -> None:
    for _ in range(600):
        try:
            with urlopen(url, timeout=5):
                return
        except OSError:
            time.sleep(0.1)
    raise RuntimeError(f"{url} did not respond to 600 requests")


@contextmanager
def kill_on_exit(process: subprocess.Popen[str]) -> Iterator[None]:
    with process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def start_team(study: isosweep_cli.Study, cores: list[set[int]], slots: int) -> Iterator[None]:
    """Starts Temporal and MinIO on loopback for the study, and one worker on each set of cores."""
    grpc_port = find_free_port()
    http_port = find_free_port()
    s3_port = find_free_port()
    secret = secrets.token_hex()
    settings = {
        "temporal": {"address": f"127.0.0.1:{grpc_port}"},
        "store": {"endpoint": f"http://127.0.0.1:{s3_port}", "access_key": "bench", "secret_key": secret},
    }
    Path(study.directory, "home").mkdir()
    Path(study.directory, "home/settings.yaml").write_text(json.dumps(settings))
    environment = os.environ | {"MINIO_ROOT_USER": "bench", "MINIO_ROOT_PASSWORD": secret, "MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
    with ExitStack() as stack:
        data = stack.enter_context(tempfile.TemporaryDirectory())
        for command in (
            f"temporal server start-dev --headless --ip 127.0.0.1 --port {grpc_port} --http-port {http_port} "
            "--dynamic-config-value frontend.enableServerVersionCheck=false",
            f"minio server objects --certs-dir certs --address 127.0.0.1:{s3_port}",
        ):
            server = subprocess.Popen(
                command.split(), cwd=data, env=environment, text=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            stack.enter_context(kill_on_exit(server))
        wait_until_served(f"http://127.0.0.1:{http_port}/api/v1/namespaces/default")
        wait_until_served(f"http://127.0.0.1:{s3_port}/minio/health/cluster")
        original_cores = os.sched_getaffinity(0)
        for worker_cores in cores:
            os.sched_setaffinity(0, worker_cores)  # The worker inherits it.
            port = find_free_port()
            stack.enter_context(
                kill_on_exit(study.start_command("worker", f"--slots={slots}", "--log-level=error", f"--metrics-address=127.0.0.1:{port}"))
            )
            os.sched_setaffinity(0, original_cores)
            wait_until_served(f"http://127.0.0.1:{port}/healthz")
        yield


def time_per_trial(keys: dict[str, Any], trial_count: int, worker_cores: list[set[int]], slots: int) -> float:
    """Returns the seconds per trial until "run" writes results.csv. Without worker_cores, "run" uses its embedded server."""
    with isosweep_cli.create_study(**keys, seeds=list(range(trial_count))) as study, ExitStack() as stack:
        rng = random.Random(0)
        Path(study.directory, "rows.csv").write_text(
            "a,b,c,d\n" + "".join(",".join(str(rng.random()) for _ in range(4)) + "\n" for _ in range(64))
        )
        if worker_cores:
            stack.enter_context(start_team(study, worker_cores, slots))
        results_seconds, _ = study.time_run(f"--slots={slots}")
        return results_seconds / trial_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="some of laptop, team and scaling (default: all)")
    parser.add_argument("--rounds", type=int, default=3, help="timed rounds of each row")
    arguments = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cores)
    one_worker = [set(cores)]
    worker_per_core = [{core} for core in cores]
    rows = {
        "laptop": (
            "one process: 250 trials, then 2,500",
            partial(time_per_trial, TINY_STUDY, 250, worker_cores=[], slots=2),
            partial(time_per_trial, TINY_STUDY, 2500, worker_cores=[], slots=2),
        ),
        "team": (
            "Temporal, MinIO and a worker: 250 trials, then 2,500",
            partial(time_per_trial, TINY_STUDY, 250, one_worker, slots=2),
            partial(time_per_trial, TINY_STUDY, 2500, one_worker, slots=2),
        ),
        "scaling": (
            "8 real trials: two one-core workers, then one",
            partial(time_per_trial, REALISTIC_STUDY, 8, worker_per_core, slots=1),
            partial(time_per_trial, REALISTIC_STUDY, 8, worker_per_core[:1], slots=1),
        ),
    }
    print("| time for each trial | first | second | ratio (range) |\n|---|---|---|---|")
    for row in arguments.rows or rows:
        name, first, second = rows[row]
        compare(name, first, {"": second}, arguments.rounds)


if __name__ == "__main__":
    main()
