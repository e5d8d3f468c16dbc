"""Writing to the terminal. Results go to stdout; progress, prompts and errors to stderr."""

import shutil
import sys
import textwrap
from collections.abc import Iterable
from typing import TextIO

from installer_gui.base.errors import WizardError
from installer_gui.base.files import to_json
from installer_gui.base.text import printable

JSON_FORMAT = 1
_WIDEST = 100
_MOST_DETAIL_LINES = 15


def wrapped(text: str, first: str = "", stream: TextIO | None = None) -> str:
    """Prose after a label or bullet. In a pipe it stays on one line, for grep."""
    if not (stream or sys.stdout).isatty():
        return first + text
    width = min(_WIDEST, shutil.get_terminal_size().columns - 1)
    return textwrap.fill(
        text,
        max(width, len(first) + 20),
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_long_words=False,
        break_on_hyphens=False,
    )


def show(lines: Iterable[str], stream: TextIO | None = None) -> None:
    print(printable("\n".join(lines)), file=stream or sys.stdout, flush=True)


def tell(*lines: str) -> None:
    if lines:
        show(lines, sys.stderr)


def show_json(fields: dict[str, object]) -> None:
    sys.stdout.write(to_json({"format": JSON_FORMAT, **fields}))
    sys.stdout.flush()


def answer(as_json: bool, fields: dict[str, object], lines: Iterable[str]) -> None:
    """A command's result, in the form that was asked for."""
    if as_json:
        show_json(fields)
    else:
        show(lines)


def show_error(error: WizardError, as_json: bool = False) -> None:
    if as_json:
        fields = {"code": error.code, "message": error.message, "hint": error.hint}
        show_json({"error": {**fields, "details": error.details}})
        return
    details = [f"  | {line}" for line in error.details.splitlines()[-_MOST_DETAIL_LINES:]]
    tell(
        wrapped(error.message, stream=sys.stderr), *details, wrapped(error.hint, stream=sys.stderr)
    )
