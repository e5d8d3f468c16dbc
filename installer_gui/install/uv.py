"""Every uv command that we run, with an environment in which no inherited setting can matter."""

import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
from uv import find_uv_bin

from installer_gui.base.certificates import has_system_certificates
from installer_gui.base.errors import Failure
from installer_gui.base.events import Output, Task
from installer_gui.base.frozen import bundle_folder
from installer_gui.base.logs import log
from installer_gui.base.paths import python_folder
from installer_gui.base.process import run
from installer_gui.base.proxies import proxies
from installer_gui.base.text import printable, without_credentials
from installer_gui.download.cache import uv_cache
from installer_gui.install.uv_errors import uv_failure
from installer_gui.plan.model import Interpreter

_DROPPED = (
    *("UV_", "PIP_", "ROCM_SDK_", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PYTHONHOME"),
    *("RUST_LOG", "FORCE_COLOR", "CLICOLOR_FORCE"),
)
_NETWORK_SETTINGS = ("UV_HTTP_TIMEOUT", "UV_HTTP_CONNECT_TIMEOUT")
_PYTHON_SETTINGS = (
    *("UV_PYTHON_INSTALL_MIRROR", "UV_ASTRAL_MIRROR_URL", "UV_PYTHON_DOWNLOADS_JSON_URL"),
    *("UV_PYTHON_INSTALL_DIR", "UV_PYTHON_CACHE_DIR", "UV_CONFIG_FILE", "UV_NO_CONFIG"),
)
_UNKNOWN_DEVICE_EXTRA = re.compile(r"does not have an extra named `device-")


class _Download(msgspec.Struct):
    version: str
    implementation: str
    variant: str


def _uv_program() -> str | Path:
    bundle = bundle_folder()
    return bundle / "bin" / ("uv.exe" if os.name == "nt" else "uv") if bundle else find_uv_bin()


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


class Uv:
    def __init__(self, task: Task, proxy: str | None = None) -> None:
        self._task = task
        self._proxy = proxy

    def default_index(self) -> str:
        """PyPI's address as uv has it, so that our requests and uv's go to the same place."""
        text = self._run("ask uv for its default index", ["venv", "--help"], quiet=True)
        if found := re.search(r"--default-index .*?<(https://[^>\s]+)>", text, re.DOTALL):
            return found[1]
        raise Failure(
            "uv-failed", "uv does not say where PyPI is.", hint="Name it with --package-index."
        )

    def downloadable_pythons(self) -> list[Interpreter]:
        """Final releases of CPython, newest first."""
        args = ["python", "list", "--only-downloads", "--all-versions", "--output-format", "json"]
        text = self._run("ask uv which Pythons it can download", args, for_python=True, quiet=True)
        return [
            Interpreter(found.version, found.variant == "freethreaded")
            for found in msgspec.json.decode(text, type=list[_Download])
            if found.implementation == "cpython"
            and found.variant in ("default", "freethreaded")
            and found.version.replace(".", "").isdecimal()
        ]

    def fetch_python(self, python: Interpreter) -> str:
        """Adds nothing to PATH or the registry. Returns the executable."""
        wanted = f"cpython@{python.version}{'t' if python.free_threaded else ''}"
        action = f"download Python {python.label}"
        self._run(
            action, ["python", "install", "--no-bin", "--no-registry", wanted], for_python=True
        )
        find = ["python", "find", "--managed-python", "--system", "--no-project", wanted]
        return self._run(action, find, for_python=True, quiet=True).strip()

    def create_venv(self, folder: Path, python: str) -> None:
        args = ["venv", "--no-project", "--allow-existing", "--python", python, str(folder)]
        self._run("create the environment", args)

    def install_from_folder(self, python: Path, arguments: Sequence[str], folder: Path) -> None:
        source = ["--no-index", "--find-links", folder.as_uri()]
        self._run(
            "install the packages", ["pip", "install", "--python", str(python), *source, *arguments]
        )

    def install_from_relay(
        self, python: Path, arguments: Sequence[str], index: str, relay: str
    ) -> None:
        """The relay does all the waiting and retrying, so uv must do none."""
        exceptions = proxies(self._proxy).get("no", "").replace("*", "")
        settings = {
            "UV_DEFAULT_INDEX": index,
            "HTTP_PROXY": relay,
            "NO_PROXY": exceptions,
            "UV_HTTP_TIMEOUT": "86400",
            "UV_HTTP_RETRIES": "0",
        }
        args = ["pip", "install", "--python", str(python), *arguments]
        self._run("install the packages", args, settings=settings)

    def tidy_cache(self, how: Literal["clean", "prune"]) -> None:
        """Environments keep their files. If another install is using the cache, it stays."""
        with contextlib.suppress(Failure):
            self._run("tidy the cache", ["cache", how], settings={"UV_LOCK_TIMEOUT": "1"})

    def uninstall(self, python: Path, projects: Sequence[str]) -> None:
        self._run(
            "remove the old packages", ["pip", "uninstall", "--python", str(python), *projects]
        )

    def _environment(self, for_python: bool) -> dict[str, str]:
        kept = _NETWORK_SETTINGS + (_PYTHON_SETTINGS if for_python else ())
        env = {"UV_PYTHON_INSTALL_DIR": str(python_folder()), "UV_HTTP_TIMEOUT": "120"}
        env |= {n: v for n, v in os.environ.items() if n in kept or not n.startswith(_DROPPED)}
        env = {name: value for name, value in env.items() if not name.upper().endswith("_PROXY")}
        env |= {
            f"{scheme.upper()}_PROXY": address for scheme, address in proxies(self._proxy).items()
        }
        return env | {
            "UV_CACHE_DIR": str(uv_cache()),
            "UV_SYSTEM_CERTS": str(has_system_certificates()).lower(),
            "UV_PYTHON_DOWNLOADS": "manual" if for_python else "never",
            "UV_NO_WRAP": "1",
            "NO_COLOR": "1",
        }

    def _run(
        self,
        action: str,
        args: list[str],
        *,
        for_python: bool = False,
        quiet: bool = False,
        settings: dict[str, str] | None = None,
    ) -> str:
        def report(line: str) -> None:
            line = printable(without_credentials(line))
            log.info("uv: %s", line)
            self._task.emit(Output(line))

        # uv.toml may name a Python mirror, so it is read for that; it never decides a package.
        command = args if for_python else ["--no-config", *args]
        log.info("uv %s", " ".join(command))
        outcome = run(
            [_uv_program(), *command],
            timeout=None,
            cancel=self._task.cancel,
            env=self._environment(for_python) | (settings or {}),
            cwd=Path(Path.home().anchor) if for_python else None,
            on_line=None if quiet else report,
        )
        if outcome.exit_code != 0 or _UNKNOWN_DEVICE_EXTRA.search(outcome.stderr):
            raise uv_failure(action, outcome.stderr)
        return outcome.stdout
