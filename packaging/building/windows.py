"""The installer and the portable zip: natively on Windows, and through Wine elsewhere."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from building import tools
from building.tools import DIST, PACKAGING, VERSION, call, fresh, uv

_PYTHON = "3.13"
# The newest Qt that runs under Wine as it is, so that what we test there is what we ship.
_QT = "PySide6-Essentials==6.9.3"
_WINE_FONTS = "Z:/usr/share/fonts/truetype/liberation"
# The host's markers do not ask for these.
_FREEZER_ON_WINDOWS = ("pefile", "pywin32-ctypes")


def build(work: Path, test: bool) -> None:
    if sys.platform == "win32":
        venv = fresh(work / "windows-venv")
        uv("venv", "--python", sys.executable, venv)
        _build_with(call, venv / "Scripts/python.exe", ("--python", venv), work, test)
    else:
        from building.wine import running_wine

        python = _windows_python(work)
        platform = ("--python-platform", "x86_64-pc-windows-msvc", "--python-version", _PYTHON)
        place = (*platform, "--target", python.parent / "Lib/site-packages")
        with running_wine(work) as wine:
            _build_with(wine.call, python, place, work, test)


def _windows_python(work: Path) -> Path:
    """conda-forge's where micromamba is at hand, otherwise the build that uv downloads."""
    folder = work / "windows-python"
    if not folder.exists() and shutil.which("micromamba"):
        channel = ("--override-channels", "--channel", "conda-forge", "--platform", "win-64")
        call(
            "micromamba",
            "create",
            "--yes",
            "--quiet",
            "--prefix",
            folder,
            *channel,
            f"python={_PYTHON}",
        )
        for record in folder.glob("conda-meta/*.json"):
            texts = Path(
                json.loads(record.read_text("utf-8"))["extracted_package_dir"], "info/licenses"
            )
            if texts.is_dir():
                shutil.copytree(texts, folder / "licences" / record.stem)
    elif not folder.exists():
        uv(
            "python",
            "install",
            "--no-bin",
            "--install-dir",
            folder,
            f"cpython-{_PYTHON}-windows-x86_64-none",
        )
    return next(path for pattern in ("python.exe", "*/python.exe") for path in folder.glob(pattern))


def _build_with(
    run: Callable[..., None], python: Path, place: tuple[object, ...], work: Path, test: bool
) -> None:
    """`place` tells uv where that Python's packages go."""
    wheel = tools.build_wheel(work)
    # The freezer takes every optional import that it finds, so the tests' packages come later.
    only = ("--exact", "--reinstall-package=torch-wizard")
    uv("pip", "install", *place, *only, wheel, _QT, tools.FREEZER, *_FREEZER_ON_WINDOWS)
    out = fresh(work / "windows")
    # conda keeps OpenSSL and libffi there, where the freezer would not look.
    libraries = {"WINEPATH": f"Z:{python.parent / 'Library/bin'}"}
    places = ("--distpath", out, "--workpath", out / "scratch")
    freeze = ("-m", "PyInstaller", "--log-level=WARN", *places, PACKAGING / "freeze.spec")
    run(python, *freeze, env=libraries, cwd=out)
    frozen = out / "torch-wizard"
    for program in frozen.glob("*.exe"):
        _sign(program)
    portable = shutil.make_archive(
        str(DIST / f"TorchWizard-{VERSION}-portable"), "zip", out, frozen.name
    )
    tools.finish(frozen, Path(portable), _installer(frozen, out / "icons/torch-wizard.ico"))
    if test:
        uv("pip", "install", *place, f"{wheel}[test]", _QT)
        pytest = (python, "-m", "pytest", "-q", "-p", "no:cacheprovider")
        run(*pytest, "tests/packaged/check_windows.py", env={"SCREENSHOTS": str(out)})
        # Wine hides QT_* variables from programs, and passes on those with this prefix.
        qt = {"WINEQT_QPA_PLATFORM": "offscreen", "WINEQT_QPA_FONTDIR": _WINE_FONTS}
        # A test that hangs is ended with its traceback, and the others go on.
        limit = ("-o", "faulthandler_timeout=900", "-o", "faulthandler_exit_on_timeout=true")
        run(*pytest, *limit, f"--numprocesses={os.cpu_count()}", env=qt)


def _sign(program: Path) -> None:
    if command := os.environ.get("SIGN_COMMAND"):
        call(*(word.strip('"') for word in shlex.split(command, posix=False)), program)


def _makensis() -> str:
    if sys.platform != "win32":
        tools.install_system_packages("nsis", "mingw32-nsis mingw64-nsis")
        return "makensis"
    usual = Path(os.environ["PROGRAMFILES(X86)"], "NSIS/makensis.exe")
    if not usual.exists() and not shutil.which("makensis"):
        by_choco = ("choco", "install", "--yes", "nsis")
        call(*(by_choco if shutil.which("choco") else ("winget", "install", "--id", "NSIS.NSIS")))
    return shutil.which("makensis") or str(usual)


def _installer(frozen: Path, icon: Path) -> Path:
    path = DIST / f"TorchWizard-{VERSION}-setup.exe"
    defines = {
        "VERSION": VERSION,
        "SOURCE": frozen,
        "ICON": icon,
        "PICTURE": icon.with_suffix(".bmp"),
        "OUTPUT": path,
        # NSIS for Windows comes without 64-bit stubs, and this Wine runs no 32-bit program.
        "STUB": "x86-unicode" if sys.platform == "win32" else "amd64-unicode",
    }
    call(
        _makensis(),
        "-V2",
        *(f"-D{n}={v}" for n, v in defines.items()),
        PACKAGING / "windows/installer.nsi",
    )
    _sign(path)
    return path
