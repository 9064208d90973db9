"""Runs isosweep's studies and models from Python. docs/python.md is the manual.

Each name is imported on first use, so that a trial's script does not pay for importing pandas or scikit-learn.
"""

import importlib

TYPE_CHECKING = False  # Type checkers read this name as true, and importing typing would slow every trial.
if TYPE_CHECKING:
    from isosweep._errors import InputError as InputError
    from isosweep._errors import IsosweepError as IsosweepError
    from isosweep._errors import IsosweepWarning as IsosweepWarning
    from isosweep._errors import StudyError as StudyError
    from isosweep._estimator import IRAE as IRAE
    from isosweep._model import Model as Model
    from isosweep._model import load_model as load_model
    from isosweep._run import run as run
    from isosweep._trial import Trial as Trial
    from isosweep._trial import get_trial as get_trial
else:
    _MODULE_BY_NAME = {
        "IRAE": "_estimator",
        "InputError": "_errors",
        "IsosweepError": "_errors",
        "IsosweepWarning": "_errors",
        "Model": "_model",
        "StudyError": "_errors",
        "Trial": "_trial",
        "get_trial": "_trial",
        "load_model": "_model",
        "run": "_run",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULE_BY_NAME[name]}"), name)

    def __dir__() -> list[str]:
        return sorted(_MODULE_BY_NAME)
