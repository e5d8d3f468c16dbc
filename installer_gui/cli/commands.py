"""The `plan`, `install` and `verify` commands."""

from pathlib import Path

from installer_gui.base.events import CancelToken, Task
from installer_gui.cli import render
from installer_gui.cli.output import show, show_json, tell
from installer_gui.cli.progress import progress_display
from installer_gui.cli.prompts import require_consent
from installer_gui.plan.request import Request
from installer_gui.workflow.computer import Computer
from installer_gui.workflow.installing import install
from installer_gui.workflow.planning import Proposal, propose
from installer_gui.workflow.summary import headline
from installer_gui.workflow.testing import find_target, verify_target


def run_plan(computer: Computer, request: Request, as_json: bool, cancel: CancelToken) -> int:
    proposal = propose(computer, request, Task(cancel))
    if as_json:
        path = str(proposal.folder) if proposal.folder else None
        show_json({"path": path, "plan": render.plan_fields(proposal)})
    else:
        show(["This is what would be installed", *render.plan_lines(proposal)])
    return 0


def run_install(
    computer: Computer, request: Request, yes: bool, as_json: bool, cancel: CancelToken
) -> int:
    return review_and_install(propose(computer, request, Task(cancel)), yes, as_json, cancel)


def review_and_install(proposal: Proposal, yes: bool, as_json: bool, cancel: CancelToken) -> int:
    tell("Ready to install", *render.plan_lines(proposal), "")
    require_consent("Install?", yes, "Nothing was installed.")
    with progress_display() as update:
        installation = install(proposal, Task(cancel, update))
    verification = installation.verification
    if as_json:
        show_json(
            {
                "path": str(installation.environment.folder),
                "python": str(installation.environment.python),
                "plan": render.plan_fields(proposal),
                "mask": installation.mask,
                "verification": verification,
                "undone": installation.undone,
                "warnings": installation.notices,
            }
        )
    else:
        tell("")
        show(render.outcome_lines(proposal, installation))
    return 1 if verification and not verification.passed else 0


def run_verify(computer: Computer, request: Request, as_json: bool, cancel: CancelToken) -> int:
    target = find_target(request.folder or Path())
    with progress_display() as update:
        verification = verify_target(target, computer.machine, request, Task(cancel, update))
    if as_json:
        show_json({"path": str(target.folder), "verification": verification})
    else:
        show([headline(verification), *render.stage_lines(verification)])
        if not verification.passed:
            show([render.find_the_cause(target.folder)])
    return 0 if verification.passed else 1
