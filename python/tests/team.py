"""Runs Temporal, MinIO and workers on loopback."""

import os
import secrets
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

from support import require_binary, wait_until


def find_free_ports(count: int) -> list[int]:
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def is_served(url: str) -> bool:
    try:
        with urlopen(url, timeout=5):
            return True
    except OSError:
        return False


@contextmanager
def start_process(command: str, directory: Path, **variables: str) -> Iterator[subprocess.Popen[bytes]]:
    """Yields a process that is killed on exit from the context. pytest shows its standard error if the test fails."""
    with subprocess.Popen(command.split(), cwd=directory, env=os.environ | variables, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def start_servers(directory: Path) -> Iterator[dict[str, str]]:
    """Yields the environment variables with which isosweep uses the servers. MinIO keeps its buckets in directory/objects."""
    require_binary("temporal")
    require_binary("minio")
    grpc_port, http_port, s3_port = find_free_ports(3)
    secret = secrets.token_hex()
    temporal_command = (
        f"temporal server start-dev --headless --ip 127.0.0.1 --port {grpc_port} --http-port {http_port} "
        "--dynamic-config-value frontend.enableServerVersionCheck=false"
    )
    minio_command = f"minio server objects --certs-dir certs --address 127.0.0.1:{s3_port}"
    minio_variables = {"MINIO_ROOT_USER": "test", "MINIO_ROOT_PASSWORD": secret, "MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
    with start_process(temporal_command, directory), start_process(minio_command, directory, **minio_variables):
        wait_until(lambda: is_served(f"http://127.0.0.1:{http_port}/api/v1/namespaces/default"), "Temporal responds")
        wait_until(lambda: is_served(f"http://127.0.0.1:{s3_port}/minio/health/cluster"), "MinIO responds")
        yield {
            "ISOSWEEP_TEMPORAL_ADDRESS": f"127.0.0.1:{grpc_port}",
            "ISOSWEEP_STORE_ENDPOINT": f"http://127.0.0.1:{s3_port}",
            "ISOSWEEP_STORE_ACCESS_KEY": "test",
            "ISOSWEEP_STORE_SECRET_KEY": secret,
        }
