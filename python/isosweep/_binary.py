"""Finds and runs the isosweep command."""

import codecs
import errno
import os
import re
import shutil
import subprocess
import tempfile
import termios
import tty
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

from isosweep._errors import InputError, IsosweepError, issue_warning
from isosweep._progress import ERASE_LINE, Display

ERROR_PREFIX = "isosweep: "
WARNING_PREFIX = "warning: "
EXIT_BAD_INPUT = 2
MAX_FALLBACK_LINES = 20

# Maps regular expressions in the command's messages, such as temporary paths, to plain text. None omits the matching lines.
Replacements = Mapping[str, str | None]


@cache
def _find_bundled_binary() -> str | None:
    """Returns the command that was installed from the same wheel as this package, or None."""
    for distribution in metadata.distributions(name="isosweep", path=[str(Path(__file__).parent.parent)]):
        for file in distribution.files or []:
            if file.name == "isosweep":
                return os.path.normpath(str(file.locate()))
    return None


def find_binary() -> str:
    path = _find_bundled_binary() or shutil.which("isosweep")
    if not path:
        raise IsosweepError('the isosweep command is not on PATH; install a wheel from "make dist", or run "make install"')
    return path


def format_flags(options: Mapping[str, object]) -> list[str]:
    """Returns --pixel-max=1 for {"pixel_max": 1}. It omits the options that are None."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value is not None]


@dataclass
class Outcome:
    exit_code: int
    stdout: str
    # The lines of standard error, without the warnings and the erased progress lines.
    lines: list[str]

    def find_error_message(self) -> str | None:
        """Returns the message with which the command exited, or None if it printed none."""
        for index in reversed(range(len(self.lines))):
            if self.lines[index].startswith(ERROR_PREFIX):
                return "\n".join(self.lines[index:]).removeprefix(ERROR_PREFIX)
        return None

    def create_error(self) -> IsosweepError:
        """Returns the exception for a command that failed."""
        message = self.find_error_message()
        if message:
            return InputError(message) if self.exit_code == EXIT_BAD_INPUT else IsosweepError(message)
        cause = f"was killed by signal {-self.exit_code}" if self.exit_code < 0 else f"exited with code {self.exit_code}"
        return IsosweepError("\n".join([f"the isosweep command {cause}", *self.lines[-MAX_FALLBACK_LINES:]]))


class _StderrParser:
    """Splits standard error into lines, applies its erasures, and passes warnings to the warnings module."""

    def __init__(self, display: Display | None, replacements: Replacements) -> None:
        self.display = display
        self.replacements = replacements
        self.lines: list[str] = []
        self.partial_line = ""
        self.decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def read_until_closed(self, descriptor: int) -> None:
        while True:
            try:
                data = os.read(descriptor, 1 << 16)
            except OSError as error:
                if error.errno != errno.EIO:  # Linux reports the end of a pseudo-terminal as EIO.
                    raise
                return
            if not data:
                return
            self._parse_text(self.decoder.decode(data))

    def _parse_text(self, text: str) -> None:
        *tokens, self.partial_line = re.split(f"(\n|{re.escape(ERASE_LINE)})", self.partial_line + text)
        erased_count = added_count = 0
        for line, terminator in zip(tokens[::2], tokens[1::2], strict=True):
            if any(re.search(pattern, line) for pattern, replacement in self.replacements.items() if replacement is None):
                continue
            for pattern, replacement in self.replacements.items():
                line = re.sub(pattern, (replacement or "").replace("\\", r"\\"), line)
            if terminator == ERASE_LINE:
                del self.lines[-1:]
                if added_count:
                    added_count -= 1
                else:
                    erased_count += 1
            elif line.startswith(WARNING_PREFIX):
                self._update_display(erased_count, added_count)
                erased_count = added_count = 0
                issue_warning(line.removeprefix(WARNING_PREFIX))
            else:
                self.lines.append(line)
                added_count += 1
        self._update_display(erased_count, added_count)

    def _update_display(self, erased_count: int, added_count: int) -> None:
        if self.display:
            self.display.show_lines(self.lines, erased_count, added_count)


def _open_stderr(display: Display | None) -> tuple[int, int]:
    """Returns the descriptors from which to read and to which the command writes its standard error."""
    if not display or not display.can_redraw:
        return os.pipe()
    reader, writer = os.openpty()
    tty.setraw(writer)
    columns, rows = display.get_size()
    termios.tcsetwinsize(writer, (rows, columns))
    return reader, writer


def run_binary(
    arguments: Sequence[str],
    *,
    display: Display | None = None,
    environment: Mapping[str, str] | None = None,
    replacements: Replacements | None = None,
) -> Outcome:
    """Runs the command to its end.

    On any exception, such as KeyboardInterrupt, the command gets SIGTERM and the time to save its checkpoints. A second exception kills it.
    """
    command = [find_binary(), *arguments]
    parser = _StderrParser(display, replacements or {})
    reader, writer = _open_stderr(display)
    with tempfile.TemporaryFile() as stdout, open(reader, "rb"):
        with open(writer, "wb"):
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=writer, env=environment)
        try:
            parser.read_until_closed(reader)
            process.wait()
        except BaseException:
            process.terminate()
            parser.read_until_closed(reader)
            process.wait()
            raise
        finally:
            process.kill()  # This has no effect on a process that has exited.
            process.wait()
            if display:
                display.finish(parser.lines)
        stdout.seek(0)
        return Outcome(process.returncode, stdout.read().decode(), parser.lines)


def check_binary(arguments: Sequence[str], replacements: Replacements | None = None) -> None:
    """Runs the command without a progress display, and raises its error message if it fails."""
    outcome = run_binary(arguments, replacements=replacements)
    if outcome.exit_code:
        raise outcome.create_error()
