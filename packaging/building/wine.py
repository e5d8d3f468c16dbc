"""Windows programs on Linux. Qt needs Wine 10, so an older system gets it in a Debian 13 chroot."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from building import tools

_PACKAGES = (
    "wine wine64 fonts-liberation libfreetype6 libfontconfig1 libxrender1 libxrandr2 libxi6 "
    "libxcursor1 libgl1 libgl1-mesa-dri libgnutls30t64"
)
_ENTER_CHROOT = """
system=$1 here=$PWD; shift
for folder in /proc /dev /tmp/.X11-unix "$1" "$2"; do
  mkdir -p "$system$folder"; mount --bind "$folder" "$system$folder"
done
shift 2; exec chroot "$system" env -C "$here" PATH=/usr/bin LANG=C.UTF-8 "$@"
"""


def _has_wine_10() -> bool:
    if not shutil.which("wine"):
        return False
    said = subprocess.run(["wine", "--version"], capture_output=True, text=True, check=False).stdout
    return bool(re.match(r"wine-[1-9]\d", said))


class Wine:
    def __init__(self, work: Path, display: str) -> None:
        self._prefix: list[str] = []
        if not _has_wine_10():
            if sys.platform != "win32" and os.geteuid() != 0:
                sys.exit("Install Wine 10 or newer, or run this as root to get it in a chroot.")
            system = tools.debian_13(work / "wine-system", _PACKAGES)
            self._prefix = ["unshare", "--mount", "sh", "-ec", _ENTER_CHROOT, "sh"]
            self._prefix += map(str, (system, work, tools.ROOT))
        self._env = {
            n: v for n, v in os.environ.items() if not n.startswith(("SSL_CERT", "UV_"))
        } | {
            "DISPLAY": display,
            "WINEPREFIX": str(work / "wine-prefix"),
            "WINEDEBUG": "-all",
            # NumPy needs functions that Wine's own C runtime lacks; Python brings Microsoft's.
            "WINEDLLOVERRIDES": "mscoree,mshtml=;winemenubuilder.exe,winedbg.exe=d;ucrtbase=n,b",
        }

    def quietly(self, *command: str) -> None:
        """What starts Wine's own services must not be given a pipe, or they hold it for ever."""
        nothing = subprocess.DEVNULL
        words = [*self._prefix, *command]
        subprocess.call(
            words, env=self._env, cwd=tools.ROOT, stdin=nothing, stdout=nothing, stderr=nothing
        )

    def call(
        self, *command: object, env: Mapping[str, str] | None = None, cwd: Path = tools.ROOT
    ) -> None:
        words = [f"Z:{word}" if isinstance(word, Path) else str(word) for word in command]
        print("+ wine", *words, flush=True)
        # Windows Python cannot start with a Linux file as its output, so it gets a pipe.
        with subprocess.Popen(
            [*self._prefix, "wine", *words],
            env=self._env | dict(env or {}),
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            for line in process.stdout or ():
                print(line.decode(errors="replace").rstrip(), flush=True)
        if process.returncode:
            sys.exit(f"Failed under Wine: {words}")


@contextlib.contextmanager
def running_wine(work: Path) -> Iterator[Wine]:
    tools.install_system_packages("xvfb", "xorg-x11-server-Xvfb")
    screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(
        screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as xvfb:
        try:
            wine = Wine(work, f":{next(xvfb.stdout or iter(())).strip()}")
            (work / "wine-prefix").mkdir(exist_ok=True)
            wine.quietly("wineserver", "--persistent")
            try:
                wine.quietly("wineboot", "--init")
                yield wine
            finally:
                wine.quietly("wineserver", "--kill")
        finally:
            xvfb.terminate()
