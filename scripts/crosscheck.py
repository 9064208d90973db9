#!/usr/bin/env python3
"""Compares isosweep with PyTorch, torchvision and scikit-learn. The arguments name the checks to run; the default is all."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import crosscheck_exports
import reference_linear
import reference_manifold
import reference_pretrained


def run_go_test(write_references: Callable[[Path], None], package: str, directory: Path) -> None:
    """Writes the reference values to directory, and runs the tests of the package's crosscheck_test.go, which read them."""
    write_references(directory)
    source = (crosscheck_exports.ROOT / package / "crosscheck_test.go").read_text()
    test_names = re.findall(r"^func (Test\w+)", source, re.MULTILINE)
    command = ["go", "test", "-tags=crosscheck", "-count=1", "-v", f"-run=^({'|'.join(test_names)})$", package]
    subprocess.run(command, cwd=crosscheck_exports.ROOT, env={**os.environ, "CROSSCHECK_DIR": str(directory)}, check=True)


CHECKS: dict[str, Callable[[Path], None]] = {
    "exports": crosscheck_exports.check_exports,
    "linear": partial(run_go_test, reference_linear.write_crosscheck, "./ml/linear"),
    "manifold": partial(run_go_test, reference_manifold.write_crosscheck, "./ml/manifold"),
    "pretrained": partial(run_go_test, reference_pretrained.write_crosscheck, "./ml/pretrained"),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CHECKS:
        with tempfile.TemporaryDirectory() as directory:
            CHECKS[name](Path(directory))
