"""Carries out a proposal: install, select the card, test."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from installer_gui.base.errors import Refusal
from installer_gui.base.events import Progress, Step, StepsPlanned, Task
from installer_gui.base.logs import log
from installer_gui.install import destination
from installer_gui.install.environment import Environment
from installer_gui.install.packages import PackageInstaller, needs_new_venv, needs_packages
from installer_gui.install.pin import write_pin
from installer_gui.install.receipt import Receipt, read_receipt, receipt_for, write_receipt
from installer_gui.install.transaction import locked, recover, transaction
from installer_gui.install.uv import Uv
from installer_gui.machine.model import Machine
from installer_gui.plan.model import Card, Notice
from installer_gui.verify.mask import MASK_STAGES, MASK_VARIABLE, MaskChoice, find_mask, needs_mask
from installer_gui.verify.model import Verification
from installer_gui.verify.probe import Prober
from installer_gui.verify.run import verify
from installer_gui.verify.transcript import Transcript
from installer_gui.workflow.planning import Proposal
from installer_gui.workflow.testing import expectation_of


class Installation(Struct, frozen=True, kw_only=True):
    """`undone` means that the test failed and the environment that was there before is back."""

    environment: Environment
    verification: Verification | None
    mask: str | None
    notices: tuple[Notice, ...]
    undone: bool = False


class _WorseThanBefore(Exception):
    def __init__(self, installation: Installation) -> None:
        self.installation = installation


def install(proposal: Proposal, task: Task) -> Installation:
    """The caller has the user's consent. A first install is kept even if its test fails."""
    folder = proposal.folder
    if folder is None:
        raise Refusal(
            "recorded-computer",
            "This is a recording of another computer, so nothing can be installed.",
            hint="Run Torch Wizard on that computer.",
        )
    log.info("install into %s: %s", folder, proposal.plan)
    with locked(folder):
        recover(folder)
        # Time has passed since the proposal, and the recovery may have uncovered the user's files.
        destination.check_folder(folder)
        destination.check_not_in_use(folder)
        try:
            with transaction(folder):
                return _install(proposal, Environment(folder), read_receipt(folder), task)
        except _WorseThanBefore as failure:
            return replace(failure.installation, undone=True)


def _install(
    proposal: Proposal, environment: Environment, previous: Receipt | None, task: Task
) -> Installation:
    plan, request, machine = proposal.plan, proposal.request, proposal.computer.machine
    new_venv = needs_new_venv(environment, plan, previous)
    new_packages = needs_packages(environment, plan, previous)
    steps = {
        Step.PYTHON: new_venv and plan.python.executable is None,
        Step.ENVIRONMENT: new_venv,
        Step.DOWNLOAD: new_packages,
        Step.INSTALL: new_packages,
        Step.PIN: needs_mask(machine, plan.cards),
        Step.TEST: request.verify,
    }
    task.emit(StepsPlanned(tuple(step for step, needed in steps.items() if needed)))

    uv, python = Uv(task, request.proxy), plan.python.executable or ""
    if steps[Step.PYTHON]:
        task.emit(Progress(Step.PYTHON, f"Downloading Python {plan.python.label}"))
        python = uv.fetch_python(plan.python)
    if new_packages:
        PackageInstaller(environment, plan, uv, task).run(python, previous)
    choice = select_card(environment.python, machine, plan.cards, request.timeout, task)
    write_pin(environment, choice.mask)
    receipt = replace(
        receipt_for(plan),
        python=previous.python
        if previous and not new_venv
        else replace(plan.python, executable=python),
        cards=choice.cards,
        mask=choice.mask,
    )

    verification = None
    if request.verify:
        task.emit(Progress(Step.TEST))
        prober = Prober(environment.python, request.timeout, task)
        verification = verify(prober, expectation_of(receipt))
    installation = Installation(
        environment=environment, verification=verification, mask=choice.mask, notices=choice.notices
    )
    passed = verification.passed if verification else None
    if previous and previous.passed is not False and passed is False:
        changed = new_packages or (previous.cards, previous.mask) != (receipt.cards, receipt.mask)
        if changed:
            raise _WorseThanBefore(installation)
    task.cancel.check()
    write_receipt(environment.folder, replace(receipt, passed=passed))
    return installation


def select_card(
    python: Path, machine: Machine, cards: tuple[Card, ...], timeout: float, task: Task
) -> MaskChoice:
    if not needs_mask(machine, cards):
        return MaskChoice(None, cards)
    prober = Prober(python, timeout, task, Step.PIN)

    def trial(mask: str) -> Transcript:
        task.emit(Progress(Step.PIN, f"Asking PyTorch which card it knows as {mask}"))
        return prober.ask("gpu", {MASK_VARIABLE: mask}, MASK_STAGES)

    return find_mask(machine, cards, trial)
