"""Opens the window, or says why it cannot and goes on as text. Importing this never loads Qt."""

import ctypes
import os
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path

from installer_gui.base.events import CancelToken
from installer_gui.base.paths import resource
from installer_gui.base.text import listed
from installer_gui.machine.system import package_manager, parse_os_release
from installer_gui.plan.request import Request
from installer_gui.snapshot.linux import record_system
from installer_gui.snapshot.recorder import Recorder


def launch_window(
    request: Request, snapshot: Path | None, cancel: CancelToken, as_text: Callable[[str], int]
) -> int:
    def without_display(complaint: str) -> None:
        # Qt aborts the process as soon as this returns, so the rest of the run happens in here.
        code = as_text(_advice(complaint))
        sys.stdout.flush()
        os._exit(code)

    try:
        from installer_gui.qt.app import run_window
    except ImportError as error:
        return as_text(_advice(str(error)))
    return run_window(request, snapshot, cancel, without_display)


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _advice(complaint: str) -> str:
    recorder = Recorder()
    record_system(recorder)
    manager = package_manager(parse_os_release(recorder.files.get("/etc/os-release", "")))
    return no_window_advice(
        complaint, manager, _loads if sys.platform == "linux" else lambda _: True
    )


def no_window_advice(complaint: str, manager: str | None, loads: Callable[[str], bool]) -> str:
    table = tomllib.loads(resource("data", "desktop-libraries.toml").read_text(encoding="utf-8"))
    missing = [name for name in table if name in complaint or not loads(name)]
    if not missing:
        return f"The window can't open ({complaint}). Going on as text."
    if manager in ("dnf", "apt"):
        cure = f"run `sudo {manager} install {' '.join(table[name][manager] for name in missing)}`"
    else:
        cure = "install the packages that hold them"
    return (
        f"The window can't open without {listed(missing)}. For a window, {cure}. Going on as text."
    )
