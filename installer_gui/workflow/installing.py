"""Carries out a proposal: install, select the card, test."""

from msgspec import Struct
from msgspec.structs import replace

from installer_gui.base.errors import Refusal
from installer_gui.base.events import Progress, Step, StepsPlanned, Task
from installer_gui.base.logs import kept_log, log
from installer_gui.install import destination
from installer_gui.install.changes import changes_for
from installer_gui.install.environment import Environment
from installer_gui.install.in_use import check_not_in_use
from installer_gui.install.packages import PackageInstaller, steps_for
from installer_gui.install.receipt import Receipt, read_receipt, receipt_for, write_receipt
from installer_gui.install.settings import Settings, read_settings, with_choice, write_settings
from installer_gui.install.transaction import locked, recover, transaction
from installer_gui.machine.model import Machine
from installer_gui.plan.model import Card, Notice
from installer_gui.verify.mask import MASK_STAGES, MaskChoice, find_mask, needs_mask
from installer_gui.verify.model import Verification
from installer_gui.verify.probe import Prober
from installer_gui.verify.run import verify
from installer_gui.verify.transcript import Transcript
from installer_gui.workflow.commands import install_command
from installer_gui.workflow.planning import Proposal, python_of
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
    log.info(
        "command: %s\n%s",
        install_command(proposal),
        [pin.requirement for pin in proposal.plan.pins],
    )
    with locked(folder), kept_log(folder):
        recover(folder)
        # Time has passed since the proposal, and the recovery may have uncovered the user's files.
        destination.check_folder(folder)
        check_not_in_use(folder)
        try:
            with transaction(folder):
                return _install(proposal, Environment(folder), read_receipt(folder), task)
        except _WorseThanBefore as failure:
            return replace(failure.installation, undone=True)


def _install(
    proposal: Proposal, environment: Environment, previous: Receipt | None, task: Task
) -> Installation:
    plan, request, machine = proposal.plan, proposal.request, proposal.computer.machine
    current = python_of(environment.folder, previous, task)
    changes = changes_for(environment, plan, current, previous.projects if previous else ())
    steps = steps_for(plan, changes)
    steps += [Step.PIN] * needs_mask(machine, plan.cards) + [Step.TEST] * request.verify
    task.emit(StepsPlanned(tuple(steps)))

    settings = read_settings(environment.site_packages)
    PackageInstaller(environment, plan, changes, request.proxy, task).run()
    choice = select_card(environment, settings, machine, plan.cards, request.timeout, task)
    receipt = replace(receipt_for(plan, environment.folder), cards=choice.cards, mask=choice.mask)

    verification = None
    if request.verify:
        task.emit(Progress(Step.TEST))
        prober = Prober(environment.python, request.timeout, task)
        verification = verify(prober, expectation_of(receipt))
    installation = Installation(
        environment=environment, verification=verification, mask=choice.mask, notices=choice.notices
    )
    passed = verification.passed if verification else None
    if previous and passed is False and (changes.any or previous.cards != receipt.cards):
        raise _WorseThanBefore(installation)
    task.cancel.check()
    write_receipt(environment.folder, replace(receipt, passed=passed))
    return installation


def select_card(
    environment: Environment,
    settings: Settings,
    machine: Machine,
    cards: tuple[Card, ...],
    timeout: float,
    task: Task,
) -> MaskChoice:
    """Finds the mask, and stores it with the environment's other settings."""
    prober = Prober(environment.python, timeout, task, Step.PIN)

    def trial(mask: str) -> Transcript:
        task.emit(Progress(Step.PIN, f"Asking PyTorch which card it knows as {mask}"))
        return prober.ask("gpu", {}, MASK_STAGES, mask)

    choice = MaskChoice(None, cards)
    if needs_mask(machine, cards):
        choice = find_mask(machine, cards, trial)
        # A card that does not answer today is no reason to forget its number.
        if choice.mask is None and settings.card == cards[0]:
            choice = replace(choice, mask=settings.mask)
    write_settings(environment.site_packages, with_choice(settings, choice.mask, choice.cards))
    return choice
