"""Keeps the computer from going to sleep during a long download, where the system lets us."""

import contextlib
import sys
import threading
from collections.abc import Iterator

from installer_gui.base.errors import Cancelled
from installer_gui.base.events import CancelToken
from installer_gui.base.process import run

_ES_CONTINUOUS, _ES_SYSTEM_REQUIRED = 0x80000000, 0x1
_INHIBIT = (
    "systemd-inhibit",
    "--what=idle:sleep",
    "--who=Torch Wizard",
    "--why=Installing PyTorch",
)


@contextlib.contextmanager
def staying_awake() -> Iterator[None]:
    if sys.platform == "win32":
        import ctypes

        set_state = ctypes.windll.kernel32.SetThreadExecutionState
        set_state(ctypes.c_uint32(_ES_CONTINUOUS | _ES_SYSTEM_REQUIRED))
        try:
            yield
        finally:
            set_state(ctypes.c_uint32(_ES_CONTINUOUS))
    else:
        release = CancelToken()

        def inhibit() -> None:
            with contextlib.suppress(Cancelled):
                run([*_INHIBIT, "sleep", "infinity"], timeout=None, cancel=release)

        threading.Thread(target=inhibit, daemon=True).start()
        try:
            yield
        finally:
            release.cancel()
