"""The order of the pages, and which job runs between them."""

from collections.abc import Callable
from enum import IntEnum
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QObject

from installer_gui.base.errors import Cancelled, WizardError
from installer_gui.base.events import Task
from installer_gui.plan.request import Request
from installer_gui.qt.jobs import Jobs
from installer_gui.qt.pages.done import DonePage
from installer_gui.qt.pages.hardware import HardwarePage
from installer_gui.qt.pages.page import BusyPage, ProblemPage
from installer_gui.qt.pages.project import ProjectPage
from installer_gui.qt.pages.review import ReviewPage
from installer_gui.qt.trouble_flow import TroubleFlow
from installer_gui.qt.widgets.basic import button
from installer_gui.qt.window import Action, Window
from installer_gui.workflow.choices import Question, check_named_cards
from installer_gui.workflow.computer import Computer, examine
from installer_gui.workflow.installing import Installation, install
from installer_gui.workflow.planning import Proposal, propose
from installer_gui.workflow.remedies import remedy_for
from installer_gui.workflow.wording import CARD_QUESTION


class Screen(IntEnum):
    HARDWARE = 0
    PROJECT = 1
    REVIEW = 2
    INSTALL = 3
    DONE = 4


class Flow(QObject):
    _computer: Computer

    def __init__(self, window: Window, request: Request, snapshot: Path | None) -> None:
        super().__init__(window)
        self._window, self._request, self._snapshot = window, request, snapshot
        self.jobs = Jobs(window)
        self._worker = self.jobs.worker
        self._leave = Action(self.tr("&Cancel"), window.close)

    def start(self) -> None:
        self._window.set_steps(
            self.tr("Hardware"),
            self.tr("Project"),
            self.tr("Review"),
            self.tr("Install"),
            self.tr("Done"),
        )
        text = self.tr("A recording of another computer ({0}), for viewing only")
        self._window.banner.show_text(text.format(self._snapshot.name) if self._snapshot else "")
        self._window.show_page(
            BusyPage(CARD_QUESTION, self.tr("Looking at this computer…")), Screen.HARDWARE
        )
        self._window.set_actions(
            Action(self.tr("&Next"), self.start, enabled=False), cancel=self._leave
        )
        self._worker.start(self._examine, self._examined, self._unexamined)

    def _examine(self, task: Task) -> Computer:
        computer = examine(self._snapshot, task.cancel)
        check_named_cards(computer.machine, self._request)
        return computer

    def _troubleshoot(self, place: Path | None = None, log: str = "", report: bool = False) -> None:
        # It looks at an environment as it is, so only the sources and limits carry over.
        request = Request(
            index_url=self._request.index_url,
            package_index=self._request.package_index,
            proxy=self._request.proxy,
            timeout=self._request.timeout,
        )
        flow = TroubleFlow(self._window, self.jobs, request, leave=self.start)
        flow.start(place or self._snapshot, log, then_report=report)

    def _examined(self, computer: Computer) -> None:
        self._computer, self.jobs.exit_code = computer, 0
        self._ask("card")

    def _unexamined(self, error: WizardError) -> None:
        self.jobs.exit_code = error.exit_code
        page = ProblemPage(
            self.tr("We can't look at this computer"), error.message, error.hint, error.details
        )
        self._window.show_page(page, Screen.HARDWARE, "failed")
        self._window.set_actions(Action(self.tr("Check &again"), self.start), cancel=self._leave)

    def _ask(self, question: Question) -> None:
        self._worker.abandon()
        page: HardwarePage | ProjectPage
        forward: Callable[[], None]
        if question == "card":
            page = HardwarePage(self._computer, self._request, self.start, self._troubleshoot)
            screen, forward = Screen.HARDWARE, partial(self._ask, "folder")
        else:
            page = ProjectPage(self._computer, self._request, show_advanced=question == "advanced")
            screen, forward = Screen.PROJECT, self._review

        def keep_answer_then(move: Callable[[], None]) -> None:
            self._request = page.answer(self._request) or self._request
            move()

        def update_buttons() -> None:
            complete = page.answer(self._request) is not None
            back = Action(self.tr("&Back"), partial(keep_answer_then, partial(self._ask, "card")))
            self._window.set_actions(
                Action(self.tr("&Next"), partial(keep_answer_then, forward), enabled=complete),
                back if screen is Screen.PROJECT else None,
                self._leave,
            )

        page.changed.connect(update_buttons)
        self._window.show_page(page, screen)
        update_buttons()

    def _review(self) -> None:
        page = BusyPage(
            self.tr("Finding the right build"),
            self.tr("Asking what is on offer for your computer…"),
        )
        self._window.show_page(page, Screen.REVIEW)
        self._set_review_actions(Action(self.tr("&Install"), self._review, enabled=False))
        self._worker.start(
            partial(propose, self._computer, self._request),
            self._show_proposal,
            partial(self._show_problem, self.tr("We can't install this yet"), Screen.REVIEW),
        )

    def _set_review_actions(self, primary: Action) -> None:
        back = Action(self.tr("&Back"), partial(self._ask, "folder"))
        self._window.set_actions(primary, back, self._leave)

    def _show_proposal(self, proposal: Proposal) -> None:
        self.jobs.exit_code = 0
        self._window.show_page(ReviewPage(proposal, self._ask), Screen.REVIEW)
        start = partial(self._install, proposal)
        self._set_review_actions(
            Action(self.tr("&Install"), start, enabled=not proposal.computer.recorded, commits=True)
        )

    def _show_problem(self, heading: str, screen: Screen, error: WizardError) -> None:
        remedy = remedy_for(error, self._request)

        def follow() -> None:
            self._request = remedy.request
            if remedy.question:
                self._ask(remedy.question)
            else:
                self._review()

        self.jobs.exit_code = error.exit_code
        page = ProblemPage(heading, error.message, remedy.hint, error.details)
        report = partial(self._troubleshoot, None, f"{error.message}\n{error.details}", report=True)
        page.body.addWidget(button(self.tr("&Save report…"), report, "link"))
        self._window.show_page(page, screen, "failed")
        self._set_review_actions(
            Action(f"&{remedy.label}", follow, commits=remedy.request != self._request)
        )

    def _install(self, proposal: Proposal) -> None:
        self.jobs.change(
            self.tr("Installing PyTorch"),
            Screen.INSTALL,
            partial(install, proposal),
            partial(self._installed, proposal),
            partial(self._not_installed, proposal),
        )

    def _not_installed(self, proposal: Proposal, error: WizardError) -> None:
        if isinstance(error, Cancelled):
            self._show_proposal(proposal)
        else:
            self._show_problem(self.tr("The install didn't finish"), Screen.INSTALL, error)

    def _installed(self, proposal: Proposal, installation: Installation) -> None:
        failed = bool(installation.verification and not installation.verification.passed)
        self.jobs.exit_code = int(failed)
        self._window.show_page(
            DonePage(proposal, installation), Screen.DONE, "failed" if failed else "passed"
        )
        close = Action(self.tr("&Close"), self._window.close)
        if failed:
            find = Action(self.tr("&Find the cause"), partial(self._troubleshoot, proposal.folder))
            self._window.set_actions(
                find, Action(self.tr("&Back"), partial(self._ask, "card")), close
            )
        else:
            self._window.set_actions(replace(close, text=self.tr("&Finish")))
