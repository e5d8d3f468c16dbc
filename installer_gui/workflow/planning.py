"""Turns a request into a proposal that the user can consent to. It changes nothing."""

import shutil
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from installer_gui.base.errors import NetworkFailure, Refusal, WizardError
from installer_gui.base.events import Task
from installer_gui.base.http import Http, open_http
from installer_gui.base.text import size
from installer_gui.install import destination
from installer_gui.install.environment import Environment
from installer_gui.install.packages import needs_packages
from installer_gui.install.receipt import Receipt, read_receipt
from installer_gui.install.transaction import is_unfinished
from installer_gui.install.uv import Uv
from installer_gui.machine.model import Machine
from installer_gui.machine.pythons import read_broken_python, read_python
from installer_gui.plan.choose import make_plan
from installer_gui.plan.model import Interpreter, Plan
from installer_gui.plan.request import PYTHON_VERSION, Request
from installer_gui.plan.wishes import check_request
from installer_gui.snapshot.model import PythonReading
from installer_gui.snapshot.pythons import ask_interpreter
from installer_gui.workflow.computer import Computer
from installer_gui.workflow.sources import LiveSources, location_of


class Proposal(Struct, frozen=True, kw_only=True):
    """`folder` and `free_bytes` are None for a recorded computer."""

    computer: Computer
    request: Request
    plan: Plan
    folder: Path | None
    needed_bytes: int
    free_bytes: int | None


class PypiOffer(NetworkFailure):
    """PyTorch's CPU index is out of reach, but PyPI's torch could be had if the user agrees."""

    def __init__(self, failure: NetworkFailure, plan: Plan) -> None:
        at_least = "" if plan.download_exact else "at least "
        self.offer = (
            f"PyPI can be reached, and its PyTorch {plan.torch} also runs on the processor. It is "
            f"a download of {at_least}{size(plan.download_bytes)}."
        )
        hint = f"{self.offer} To use it, add --pypi-torch."
        super().__init__(failure.code, failure.message, hint=hint, details=failure.details)


def propose(computer: Computer, request: Request, task: Task) -> Proposal:
    check_request(request)
    request = replace(
        request,
        index_url=request.index_url and location_of(request.index_url),
        package_index=request.package_index and location_of(request.package_index),
    )
    machine, folder, previous = computer.machine, None, None
    if not computer.recorded:
        folder = destination.absolute(request.folder or destination.default_folder())
        destination.check_folder(folder)
        previous = None if is_unfinished(folder) else read_receipt(folder)
        machine, request = _with_named_python(machine, request, task)
    with open_http(request.proxy, task.cancel) as http:
        plan = _plan(machine, request, http, task, _current_python(folder, previous))
    needed, free = destination.space_needed(plan.download_bytes), None
    if folder:
        if previous:
            changes = needs_packages(Environment(folder), plan, previous)
            needed = needed if changes else 0
            plan = replace(plan, reasons=(_explain_change(previous, changes), *plan.reasons))
        free = destination.check_space(folder, needed)
        if plan.cards:
            plan = replace(plan, warnings=(*plan.warnings, *destination.folder_notices(folder)))
    return Proposal(
        computer=computer,
        request=request,
        plan=plan,
        folder=folder,
        needed_bytes=needed,
        free_bytes=free,
    )


def _plan(
    machine: Machine, request: Request, http: Http, task: Task, current: Interpreter | None
) -> Plan:
    def plan_for(request: Request) -> Plan:
        return make_plan(
            machine, request, LiveSources(request, http, Uv(task, request.proxy)), current
        )

    try:
        return plan_for(request)
    except NetworkFailure as failure:
        if not request.on_cpu or request.index_url or request.pypi_torch:
            raise
        try:
            alternative = plan_for(replace(request, pypi_torch=True))
        except WizardError:
            task.cancel.check()
            raise failure from None
        raise PypiOffer(failure, alternative) from failure


def _current_python(folder: Path | None, previous: Receipt | None) -> Interpreter | None:
    if folder and previous and Environment(folder).python.exists():
        return previous.python
    return None


def _with_named_python(machine: Machine, request: Request, task: Task) -> tuple[Machine, Request]:
    """A Python given by path may be one that detection does not look for."""
    if not request.python or PYTHON_VERSION.fullmatch(request.python):
        return machine, request
    path = destination.absolute(Path(shutil.which(request.python) or request.python))
    if path.is_dir():
        path = Environment(path).python
    answer = ask_interpreter(path, task.cancel)
    if isinstance(answer, PythonReading):
        found = tuple(filter(None, [read_python(answer)]))
        return replace(machine, pythons=found + machine.pythons), replace(
            request, python=answer.executable
        )
    problem = {
        "store-stub": "is only a shortcut to the Microsoft Store",
        "timed-out": "does not answer",
        "broken": "is not a working Python"
        if path.exists()
        else "is neither a Python version nor a file",
    }[read_broken_python(answer).problem]
    raise Refusal(
        "python-unusable",
        f'"{request.python}" {problem}.',
        hint="Give a version as X.Y, or leave the Python open and we find or download one.",
        details=answer.stderr,
    )


def _explain_change(previous: Receipt, changes: bool) -> str:
    if not changes:
        return "This environment already has these packages, so nothing is downloaded."
    return (
        f"This changes your environment, made with PyTorch {previous.torch}, and keeps your other "
        "packages. If the change fails, it is undone."
    )
