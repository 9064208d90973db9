import os
import platform
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support import ROOT

STUDY_SCRIPT = """
import sys
import numpy as np
import pandas as pd
import isosweep

assert isosweep.__file__.startswith(sys.prefix)
frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)), columns=list("abcd")).assign(kind=["x", "y"] * 30)
results = isosweep.run({"train": {"epochs": 2}, "methods": [{"model": "irae"}]}, data=frame, labels="kind")
print(results["state"][0], isosweep.load_model(results["id"][0]).transform(frame).shape)
"""


def build_wheel(binary: str, wheel_platform: str, directory: Path) -> Path:
    environment = os.environ | {"WHEEL_BINARY": binary, "WHEEL_PLATFORM": wheel_platform}
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", directory], cwd=ROOT, env=environment, check=True)
    (path,) = directory.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def wheel(tmp_path_factory: pytest.TempPathFactory) -> Path:
    wheel_platform = f"{sys.platform}-{'amd64' if platform.machine() == 'x86_64' else 'arm64'}"
    return build_wheel(shutil.which("isosweep"), wheel_platform, tmp_path_factory.mktemp("dist"))


def test_wheel_has_the_platform_tag_and_an_executable_command(tmp_path: Path) -> None:
    placeholder = tmp_path / "placeholder"
    placeholder.touch(0o755)

    path = build_wheel(str(placeholder), "darwin-arm64", tmp_path)

    assert path.name.endswith("-py3-none-macosx_13_0_arm64.whl")
    with zipfile.ZipFile(path) as archive:
        (command,) = (member for member in archive.infolist() if member.filename.endswith(".data/scripts/isosweep"))
        assert command.external_attr >> 16 & 0o111 == 0o111
        assert "isosweep/py.typed" in archive.namelist()


@pytest.mark.wheel
@pytest.mark.parametrize("interpreter", os.environ.get("WHEEL_PYTHONS", sys.executable).split())
def test_installed_wheel_runs_a_study_on_a_dataframe(wheel: Path, interpreter: str, tmp_path: Path) -> None:
    binary_directory = tmp_path / "venv/bin"
    pip_environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([interpreter, "-m", "venv", tmp_path / "venv"], cwd=ROOT, env=pip_environment, check=True)
    subprocess.run([binary_directory / "pip", "install", "--quiet", "--no-compile", wheel], env=pip_environment, check=True)
    # Neither the checkout nor the virtual environment is on PATH.
    clean_process = {"cwd": tmp_path, "env": {"HOME": str(tmp_path), "PATH": os.defpath}, "text": True}

    assert subprocess.check_output([binary_directory / "python", "-c", STUDY_SCRIPT], **clean_process) == "done (60, 2)\n"
    assert "python-" in subprocess.check_output([binary_directory / "isosweep", "status"], **clean_process)
