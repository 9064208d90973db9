"""Shows the standard error of the isosweep command in a terminal, a log or a notebook."""

import os
import sys
import time
from typing import Any, Protocol

# On a terminal, the command prints this sequence to erase the previous line, and so redraws its progress.
ERASE_LINE = "\x1b[A\r\x1b[K"
NOTEBOOK_COLUMN_COUNT = 160
NOTEBOOK_LINE_COUNT = 20
NOTEBOOK_UPDATE_SECONDS = 0.2


class Display(Protocol):
    # Whether the command should write to a pseudo-terminal, and so redraw its progress in place.
    can_redraw: bool

    def get_size(self) -> tuple[int, int]:
        """Returns the numbers of columns and rows for that pseudo-terminal."""

    def show_lines(self, lines: list[str], erased_count: int, added_count: int) -> None:
        """Shows lines, of which the last added_count replace the last erased_count of the previous call."""

    def finish(self, lines: list[str]) -> None:
        """Shows the lines that remain when the command has exited."""


class StreamDisplay:
    """Writes to sys.stderr."""

    def __init__(self) -> None:
        self.can_redraw = sys.stderr.isatty()

    def get_size(self) -> tuple[int, int]:
        return os.get_terminal_size(sys.stderr.fileno())

    def show_lines(self, lines: list[str], erased_count: int, added_count: int) -> None:
        sys.stderr.write(ERASE_LINE * erased_count + "".join(f"{line}\n" for line in lines[len(lines) - added_count :]))
        sys.stderr.flush()

    def finish(self, lines: list[str]) -> None:
        pass


class NotebookDisplay:
    """Keeps the last lines in one output of a Jupyter cell."""

    can_redraw = True

    def __init__(self) -> None:
        self.handle: Any = sys.modules["IPython.display"].display({"text/plain": ""}, raw=True, display_id=True)
        self.next_update_time = 0.0

    def get_size(self) -> tuple[int, int]:
        return NOTEBOOK_COLUMN_COUNT, NOTEBOOK_LINE_COUNT

    def show_lines(self, lines: list[str], erased_count: int, added_count: int) -> None:
        if time.monotonic() >= self.next_update_time:  # Jupyter drops the messages of a kernel that exceeds its rate limit.
            self.next_update_time = time.monotonic() + NOTEBOOK_UPDATE_SECONDS
            self._update_output(lines)

    def finish(self, lines: list[str]) -> None:
        # The dashboard's URL holds its token, which must not be saved with the notebook.
        self._update_output([line for line in lines if not line.startswith("Dashboard: ")])

    def _update_output(self, lines: list[str]) -> None:
        self.handle.update({"text/plain": "\n".join(lines[-NOTEBOOK_LINE_COUNT:])}, raw=True)


def create_display() -> Display:
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return NotebookDisplay()
    return StreamDisplay()
