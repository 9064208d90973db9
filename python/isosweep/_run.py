"""Runs a study."""

import json
import os
import re
import shlex
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from isosweep._binary import EXIT_BAD_INPUT, Outcome, format_flags, run_binary
from isosweep._errors import InputError, StudyError, issue_warning
from isosweep._progress import create_display
from isosweep._results import convert_results
from isosweep._study import attach_data, compute_default_name, create_study_file, read_study

EXIT_INTERRUPTED = 130


def run(
    study: Mapping[str, Any] | str | os.PathLike[str],
    data: Any = None,
    labels: Any = None,
    *,
    output_directory: str | os.PathLike[str] | None = None,
    progress: bool = True,
    check: bool = True,
    **settings: object,
) -> pd.DataFrame:
    """Runs or resumes a study, and returns a row for each trial and baseline.

    Args:
        study: The path of a study file, or a dict with the same keys. Paths in a dict are relative to the working directory.
        data: An array, DataFrame, sparse matrix, AnnData or path, which replaces the rows of the study's dataset.
        labels: A class for each row of data, or the name of a column of the DataFrame or of the AnnData's obs.
        output_directory: Where to write results.csv, latent.png and report.html. By default they are not kept.
        progress: Whether to show progress in the notebook or on standard error.
        check: Whether a failed trial or a cancellation raises StudyError.
        **settings: Flags of "isosweep run", such as home="cache", slots=2 or device="cuda".

    Raises:
        InputError: The study, the data or a setting is invalid.
        StudyError: A step failed, or the study was cancelled.
    """
    base_directory = Path.cwd() if isinstance(study, Mapping) else Path(study).absolute().parent
    outcome = run_study(study, data, labels, base_directory, progress, {"out": output_directory, **settings})
    results = read_results(outcome, check)
    for warning in results.attrs.get("warnings", []):
        issue_warning(warning)
    return results


def run_study(
    study: Mapping[str, Any] | str | os.PathLike[str],
    data: Any,
    labels: Any,
    base_directory: Path,
    progress: bool,
    flags: Mapping[str, object],
    omitted_messages: Sequence[str] = (),
) -> Outcome:
    """Runs "isosweep run --json" with flags. The study's relative paths start at base_directory.

    omitted_messages holds regular expressions for the lines of standard error to discard.
    """
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="isosweep-")))
        data_directory = directory / "data"
        data_directory.mkdir()
        replacements: dict[str, str | None] = dict.fromkeys(omitted_messages)
        replacements[re.escape(f"{data_directory}/")] = ""
        if isinstance(study, Mapping) or data is not None or labels is not None:
            keys = attach_data(study if isinstance(study, Mapping) else read_study(Path(study)), data, labels, data_directory)
            if "name" not in keys:
                keys["name"] = compute_default_name(keys, data_directory)
            study_path = stack.enter_context(create_study_file(keys, base_directory))
            # A line number in the generated file would not locate anything for the caller.
            replacements[re.escape(str(study_path)) + r"(:\d+)*"] = "study" if isinstance(study, Mapping) else os.fspath(study)
        else:
            study_path = Path(study)
        if flags.get("out") is None:
            flags = {**flags, "out": directory / "results"}
            replacements[f"^Wrote {re.escape(str(directory))}"] = None
        return run_binary(
            ["run", "--json", *format_flags(flags), "--", str(study_path)],
            display=create_display() if progress else None,
            environment=_create_environment(directory / "bin"),
            replacements=replacements,
        )


def read_results(outcome: Outcome, check: bool) -> pd.DataFrame:
    """Returns the results that "isosweep run --json" printed, or raises its error."""
    if not outcome.stdout or outcome.exit_code and outcome.find_error_message():
        raise outcome.create_error()
    results = convert_results(json.loads(outcome.stdout))
    if not outcome.exit_code or not check:
        return results
    if outcome.exit_code == EXIT_INTERRUPTED:
        raise StudyError(f"the study {results.attrs['study']!r} was cancelled", results)
    causes_by_trial = [causes for causes in map(_list_failure_causes, results.to_dict("records")) if causes]
    if not causes_by_trial:
        raise StudyError(str(outcome.create_error()), results)
    message = "\n".join(dict.fromkeys(chain.from_iterable(causes_by_trial)))
    if outcome.exit_code == EXIT_BAD_INPUT:
        raise InputError(message)
    raise StudyError(f"{len(causes_by_trial)} of {len(results)} trials failed: {message}", results)


def _list_failure_causes(trial: Mapping[Any, Any]) -> list[str]:
    """Returns the errors of a row of the results and of its command scores."""
    if trial["state"] == "failed":
        return [trial["error"]]
    return [f"score {score['name']}: {score['error']}" for score in trial.get("unfinished_scores") or [] if score["state"] == "failed"]


def _create_environment(launcher_directory: Path) -> dict[str, str]:
    """Returns an environment in which the commands python and python3 run this interpreter, from scripts in launcher_directory."""
    launcher_directory.mkdir()
    for name in "python", "python3":
        launcher = launcher_directory / name  # A symbolic link would not find a virtual environment's pyvenv.cfg.
        launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        launcher.chmod(0o700)
    return {**os.environ, "PATH": os.pathsep.join([str(launcher_directory), *os.get_exec_path()])}
