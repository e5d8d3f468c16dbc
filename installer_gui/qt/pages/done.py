"""Screen 5: the evidence, and how to start using it."""

from installer_gui.qt.pages.page import Page
from installer_gui.qt.widgets.basic import Label, column, fill
from installer_gui.qt.widgets.panels import CopyField, Fold, LogView, NoticeBox
from installer_gui.qt.widgets.status import StatusLine
from installer_gui.workflow.commands import activation_commands
from installer_gui.workflow.installing import Installation
from installer_gui.workflow.planning import Proposal
from installer_gui.workflow.summary import outcome_headline
from installer_gui.workflow.wording import CALLED_CUDA


class DonePage(Page):
    def __init__(self, proposal: Proposal, installation: Installation) -> None:
        super().__init__(outcome_headline(proposal, installation))
        verification = installation.verification
        stages = [s for s in verification.stages if s.status != "skipped"] if verification else []
        fill(self.body, column(*(StatusLine(s.status, s.detail) for s in stages), spacing=7))
        fill(self.body, *map(NoticeBox, installation.notices))
        if verification and not verification.passed:
            fill(self.body, *map(NoticeBox, proposal.plan.warnings))
            if verification.output:
                fill(self.body, Fold(self.tr("&Details"), LogView(verification.output)))
            return
        if proposal.plan.cards:
            fill(self.body, StatusLine("info", CALLED_CUDA))
        environment = installation.environment
        self.activation = [
            self._add_field(
                self.tr("Activate it in {0}").format(shell), command, self.tr("Copy co&mmand")
            )
            for shell, command in activation_commands(environment).items()
        ]
        self.python = self._add_field(
            self.tr("Python for your editor"), str(environment.python), self.tr("Copy &path")
        )

    def _add_field(self, name: str, text: str, action: str) -> CopyField:
        field = CopyField(name, text, action)
        fill(self.body, column(Label(name, "muted"), field, spacing=4))
        return field
