"""Asks interpreters what they are; their file names cannot be trusted for that."""

import os
from collections.abc import Iterable
from pathlib import Path

from installer_gui.base.events import CancelToken
from installer_gui.base.process import run
from installer_gui.snapshot.model import CommandReading, PythonReading

TIME_LIMIT = 5
_MARK = "torch-wizard:"
# Runs on Python 2.7 too, and imports nothing that is not built in. The path goes as code points
# because the child's output encoding is unknown.
_QUESTION = f"""
import sys
path = getattr(sys, '_base_executable', '') or sys.executable or ''
sys.stdout.write('\\n{_MARK}%s %s %d %d %s\\n' % (
    sys.version.split()[0],
    getattr(getattr(sys, 'implementation', None), 'name', 'cpython'),
    't' in getattr(sys, 'abiflags', '') or 'free-threading' in sys.version,
    64 if sys.maxsize > 2**32 else 32,
    ','.join([str(ord(letter)) for letter in path])))
"""


def ask_interpreter(executable: Path, cancel: CancelToken) -> PythonReading | CommandReading:
    """What it is, or how it failed. A venv's Python answers with the one that it was made from."""
    # Without this, the Windows install manager's alias would download a Python to answer.
    env = {**os.environ, "PYTHON_MANAGER_AUTOMATIC_INSTALL": "false"}
    args = [str(executable), "-E", "-S", "-B", "-c", _QUESTION]
    outcome = run(args, timeout=TIME_LIMIT, cancel=cancel, env=env)
    try:
        answer = outcome.stdout.split(_MARK)[1].splitlines()[0]
        version, implementation, free_threaded, bits, letters = answer.split(" ")
        base = "".join(chr(int(letter)) for letter in letters.split(",") if letter)
        path = base if os.path.isfile(base) else str(executable)  # noqa: PTH113
        return PythonReading(path, version, implementation, free_threaded == "1", int(bits))
    except (IndexError, ValueError):
        return CommandReading(
            str(executable),
            outcome.exit_code,
            outcome.stdout[-500:],
            outcome.stderr[-500:],
            outcome.timed_out,
        )


def identity(path: Path | str) -> object:
    """Equal for all names of one file, hard links included."""
    try:
        status = Path(path).stat()
    except OSError:
        return os.path.normcase(path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(path)


def distinct(paths: Iterable[Path]) -> list[Path]:
    first: dict[object, Path] = {}
    for path in paths:
        first.setdefault(identity(path), path)
    return list(first.values())
