"""Sets up .venv in this checkout, with nothing but Python, and then uses it.

python3 packaging/run.py [ARGUMENTS]          start Torch Wizard
python3 packaging/run.py --test [ARGUMENTS]   run the tests; the arguments go to pytest
python3 packaging/run.py --lint               run ruff, mypy and import-linter
"""

import hashlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = SCRIPTS / ("python.exe" if sys.platform == "win32" else "python")


def step(*command: object) -> None:
    """Set-up writes to stderr, so that the wizard's stdout stays clean for --json."""
    if subprocess.call([str(word) for word in command], stdout=sys.stderr) != 0:
        sys.exit(f"Setting up failed; see above. To start afresh, delete {VENV}.")


def pip_command() -> list[object]:
    if any(SCRIPTS.glob("pip*")):
        return [PYTHON, "-m", "pip"]
    # Debian and Ubuntu ship ensurepip in a package of its own.
    if importlib.util.find_spec("ensurepip"):
        step(PYTHON, "-m", "ensurepip", "--default-pip")
        return [PYTHON, "-m", "pip"]
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip", "--python", PYTHON]
    sys.exit("This Python has no pip. On Debian or Ubuntu, run: sudo apt install python3-venv")


def set_up(extra: str) -> None:
    """Does nothing if it was already done for this pyproject.toml in this place."""
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = VENV / f".ready-{extra or 'run'}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == state:
        return
    print(f"Setting up {VENV}. This happens once.", file=sys.stderr, flush=True)
    if not PYTHON.exists():
        step(sys.executable, "-m", "venv", "--without-pip", VENV)
    project = f"{ROOT}[{extra}]" if extra else ROOT
    step(*pip_command(), "install", "--quiet", "--disable-pip-version-check", "--editable", project)
    stamp.write_text(state)


def become(*arguments: str) -> int:
    command = [str(PYTHON), *arguments]
    if sys.platform != "win32":
        os.execv(PYTHON, command)
    with subprocess.Popen(command) as child:
        while child.poll() is None:
            # The child got the same Ctrl+C, and needs time to undo its work.
            try:
                child.wait()
            except KeyboardInterrupt:
                continue
    return child.returncode


def lint() -> int:
    checks = (
        ("ruff", "check"),
        ("ruff", "format", "--check"),
        ("mypy", "--platform", "linux"),
        ("mypy", "--platform", "win32"),
        ("lint-imports",),
    )
    return max(subprocess.call([SCRIPTS / tool, *rest], cwd=ROOT) for tool, *rest in checks)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Torch Wizard needs Python 3.11 or newer to run.")
    if arguments[:1] == ["--lint"]:
        set_up("lint")
        return lint()
    if arguments[:1] == ["--test"]:
        set_up("test")
        os.chdir(ROOT)
        return become("-m", "pytest", "--numprocesses=auto", "--maxprocesses=6", *arguments[1:])
    set_up("")
    return become("-P", "-m", "installer_gui", *arguments)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
