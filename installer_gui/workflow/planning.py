"""Turns a request into a proposal that the user can consent to. It changes nothing."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from installer_gui.base.errors import NetworkFailure, Refusal, WizardError
from installer_gui.base.events import Task
from installer_gui.base.http import open_http
from installer_gui.base.text import listed, size
from installer_gui.doctor.preflight import preflight
from installer_gui.install import destination
from installer_gui.install.changes import Changes, changes_for, working_python
from installer_gui.install.environment import Environment
from installer_gui.install.receipt import Receipt, read_receipt
from installer_gui.install.space import Space, check_space, unpacked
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
    """`folder` is None for a recorded computer."""

    computer: Computer
    request: Request
    plan: Plan
    folder: Path | None
    space: Space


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


def checked(request: Request) -> Request:
    check_request(request)
    return replace(
        request,
        index_url=request.index_url and location_of(request.index_url),
        package_index=request.package_index and location_of(request.package_index),
    )


def propose(computer: Computer, request: Request, task: Task) -> Proposal:
    request = checked(request)
    machine, folder, previous, current = computer.machine, None, None, None
    if not computer.recorded:
        folder = destination.absolute(request.folder or destination.default_folder())
        destination.check_folder(folder)
        previous = None if is_unfinished(folder) else read_receipt(folder)
        current = python_of(folder, previous, task)
        machine, request = _with_named_python(
            machine, _with_earlier_cards(machine, request, previous), task
        )
    plan = find_plan(machine, request, task, current)
    warnings = preflight(computer.snapshot, plan.cards, plan.rocm)
    downloads, space = (
        plan.downloads,
        Space(plan.download_bytes, unpacked(plan.download_bytes), None),
    )
    if folder:
        if previous:
            changes = changes_for(Environment(folder), plan, current, previous.projects)
            downloads = changes.downloads
            plan = replace(plan, reasons=(*_explain_change(previous, plan, changes), *plan.reasons))
        space = check_space(folder, downloads)
        warnings += destination.folder_notices(folder) if plan.cards else []
    return Proposal(
        computer=computer,
        request=request,
        plan=replace(plan, warnings=tuple(warnings)),
        folder=folder,
        space=space,
    )


def python_of(folder: Path, receipt: Receipt | None, task: Task) -> Interpreter | None:
    """The Python of an environment of ours, unless the venv must be made again."""
    if receipt is None or receipt.path != str(folder.resolve()):
        return None
    return working_python(Environment(folder), task.cancel)


def _with_earlier_cards(machine: Machine, request: Request, previous: Receipt | None) -> Request:
    """Installing again without naming a card keeps the cards that are still there."""
    if previous is None or request.gpus or request.gfx or request.on_cpu:
        return request
    present = {(gpu.id, gpu.gfx) for gpu in machine.gpus if gpu.usable}
    gpus = tuple(c.id for c in previous.cards if c.id and (c.id, c.gfx) in present)
    return replace(request, gpus=gpus, gfx=tuple(c.gfx for c in previous.cards if not c.id))


@contextmanager
def open_sources(request: Request, task: Task) -> Iterator[LiveSources]:
    with open_http(request.proxy, task.cancel) as http:
        yield LiveSources(request, http, Uv(task, request.proxy))


def find_plan(machine: Machine, request: Request, task: Task, current: Interpreter | None) -> Plan:
    def plan_for(request: Request) -> Plan:
        with open_sources(request, task) as sources:
            return make_plan(machine, request, sources, current)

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


def _explain_change(previous: Receipt, plan: Plan, changes: Changes) -> list[str]:
    if not changes.any:
        return ["This environment already has these packages, so nothing is downloaded."]
    reasons = [
        f"This changes your environment, made with PyTorch {previous.torch}, and keeps your other "
        "packages. If the change fails, it is undone."
    ]
    if changes.new_venv:
        reasons.append(
            f"It is made again with Python {plan.python.version}, and your other packages are "
            "installed again at their present versions."
        )
    if changes.removals:
        reasons.append(f"It no longer needs {listed(changes.removals)}.")
    return reasons
