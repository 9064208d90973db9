import os
import shutil
from collections.abc import Iterator

import pandas as pd
import pytest

from support import ROOT


@pytest.fixture(scope="session", autouse=True)
def isolate_environment(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Gives the session its own home and working directory, and lets child processes import the package."""
    assert shutil.which("isosweep"), 'the isosweep command is not on PATH; run "make test-python"'
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ISOSWEEP_")]:
            patch.delenv(name)
        patch.setenv("ISOSWEEP_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("ISOSWEEP_DEVICE", "cpu")
        patch.setenv("PYTHONPATH", str(ROOT / "python"))
        patch.chdir(tmp_path_factory.mktemp("working_directory"))
        yield


@pytest.fixture(scope="session")
def wine() -> pd.DataFrame:
    """178 rows indexed by sample, with the label cultivar and 13 measurements."""
    return pd.read_csv(ROOT / "examples/data/wine.csv", index_col="sample")
