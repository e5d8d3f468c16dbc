"""Brings an environment's Python and packages to what a plan says. Runs inside a transaction."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from installer_gui.base.errors import Failure
from installer_gui.base.events import Progress, Step, Task
from installer_gui.base.files import children
from installer_gui.base.process import run
from installer_gui.install.environment import Environment
from installer_gui.install.receipt import Receipt
from installer_gui.install.transaction import clear_venv
from installer_gui.install.uv import Uv, is_url
from installer_gui.plan.model import Pin, Plan, in_torch_family

_UV_DOWNLOAD = re.compile(r"\s*Download(ing|ed) (\S+)(?: \(([0-9.]+)([KMG])iB\))?")
_ENSUREPIP_SECONDS = 180


def needs_new_venv(environment: Environment, plan: Plan, previous: Receipt | None) -> bool:
    return not (
        previous and previous.python.label == plan.python.label and environment.python.exists()
    )


def _differs(pin: Pin, installed: dict[str, str]) -> bool:
    """A library such as NumPy stays at whichever version the user has."""
    if pin.project not in installed or not in_torch_family(pin.project):
        return pin.project not in installed
    try:
        return Version(installed[pin.project]) != Version(pin.version)
    except InvalidVersion:
        return True


def _outdated(installed: dict[str, str], plan: Plan, previous: Receipt | None) -> list[str]:
    """What we installed for the old set, and would now be out of step with torch."""
    ours = previous.projects if previous else ()
    return [p for p in ours if p in installed and in_torch_family(p) and p not in plan.projects]


def needs_packages(environment: Environment, plan: Plan, previous: Receipt | None) -> bool:
    if needs_new_venv(environment, plan, previous):
        return True
    installed = environment.installed()
    lost = any(project not in installed for project in plan.projects if in_torch_family(project))
    changed = any(_differs(pin, installed) for pin in plan.pins)
    return lost or changed or bool(_outdated(installed, plan, previous))


class PackageInstaller:
    def __init__(self, environment: Environment, plan: Plan, uv: Uv, task: Task) -> None:
        self._environment, self._plan, self._uv, self._task = environment, plan, uv, task
        self._downloads: dict[str, int] = {}
        self._done_bytes = 0

    def run(self, python: str, previous: Receipt | None) -> None:
        environment, plan = self._environment, self._plan
        carried: list[str] = []
        if needs_new_venv(environment, plan, previous):
            self._task.emit(Progress(Step.ENVIRONMENT))
            carried = self._users_packages(previous) if previous else []
            clear_venv(environment.folder)
            self._uv.create_venv(environment.folder, python)
        self._task.emit(Progress(Step.DOWNLOAD, total_bytes=plan.download_bytes))
        installed = environment.installed()
        if outdated := _outdated(installed, plan, previous):
            self._uv.uninstall(environment.python, outdated)
        pins = [p for p in plan.pins if in_torch_family(p.project) or p.project not in installed]
        own = [pin for pin in pins if pin.origin == "torch-index"]
        other = [pin for pin in pins if pin.origin == "package-index"]
        # Separate commands, so that uv never has two indexes to take torch from.
        self._install([p for p in other if not in_torch_family(p.project)], plan.package_index)
        self._install(own, plan.index_url, last=True)
        self._task.emit(Progress(Step.INSTALL, "Adding the remaining packages"))
        if add_ons := [pin for pin in other if in_torch_family(pin.project)]:
            self._install([*add_ons, Pin("torch", plan.torch)], plan.package_index)
        if "pip" not in installed:
            self._add_pip()
        if carried:
            self._restore(carried)
        self._check_what_arrived()

    def _install(self, pins: Sequence[Pin], source: str | None, *, last: bool = False) -> None:
        def watch(line: str) -> None:
            if last and line.startswith("Prepared "):
                self._task.emit(Progress(Step.INSTALL, "Linking the files"))
            elif found := _UV_DOWNLOAD.match(line):
                self._count_download(found)

        if pins:
            requirements = [pin.requirement for pin in pins]
            self._uv.install(self._environment.python, requirements, source, watch)

    def _count_download(self, found: re.Match[str]) -> None:
        """uv tells only when a large file starts and ends, so the count moves a file at a time."""
        if found[3]:
            self._downloads[found[2]] = int(float(found[3]) * 1024 ** ("KMG".index(found[4]) + 1))
        else:
            self._done_bytes += self._downloads.pop(found[2], 0)
        largest = max(self._downloads, key=self._downloads.__getitem__, default="")
        total = self._plan.download_bytes
        self._task.emit(Progress(Step.DOWNLOAD, largest, min(self._done_bytes, total), total))

    def _add_pip(self) -> None:
        """AMD's index has no pip. Python's own copy serves where no package index answers."""
        python, source = self._environment.python, self._plan.index_url
        in_folder = not is_url(source) and children(Path(source), "pip-*.whl")
        try:
            self._uv.install(python, ["pip"], source if in_folder else self._plan.package_index)
        except Failure:
            args = [str(python), "-I", "-m", "ensurepip", "--default-pip"]
            if run(args, timeout=_ENSUREPIP_SECONDS, cancel=self._task.cancel).exit_code != 0:
                raise

    def _users_packages(self, previous: Receipt) -> list[str]:
        if self._environment.python.exists():
            lines = self._uv.freeze(self._environment.python)
        else:
            lines = [
                f"{name}=={version}" for name, version in self._environment.installed().items()
            ]
        ours = {*previous.projects, *self._plan.projects, "pip"}
        return [line for line in lines if canonicalize_name(re.split(r"[= ]", line)[0]) not in ours]

    def _restore(self, requirements: list[str]) -> None:
        """The list is already complete, so nothing is resolved and torch cannot be replaced."""
        with tempfile.TemporaryDirectory() as scratch:
            listing = Path(scratch, "requirements.txt")
            listing.write_text("\n".join(requirements), encoding="utf-8")
            arguments = ["--no-deps", "--requirements", str(listing)]
            self._uv.install(self._environment.python, arguments, self._plan.package_index)

    def _check_what_arrived(self) -> None:
        installed = self._environment.installed()
        if wrong := [pin for pin in self._plan.pins if _differs(pin, installed)]:
            raise Failure(
                "wrong-package",
                f"We asked for {wrong[0].requirement}, but got "
                f"{installed.get(wrong[0].project, 'nothing')}.",
                hint="Try again. If it happens again, please report it.",
            )
