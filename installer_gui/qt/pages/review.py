"""Screen 3: the plan, before anything changes."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QGridLayout

from installer_gui.qt.pages.page import Page
from installer_gui.qt.widgets.basic import Label, button, fill
from installer_gui.qt.widgets.panels import Box, NoticeBox
from installer_gui.qt.widgets.status import StatusLine
from installer_gui.workflow.choices import Question
from installer_gui.workflow.commands import install_command
from installer_gui.workflow.planning import Proposal
from installer_gui.workflow.summary import plan_rows


class ReviewPage(Page):
    def __init__(self, proposal: Proposal, change: Callable[[Question], None]) -> None:
        super().__init__("")
        recorded = proposal.computer.recorded
        self.heading.setText(
            self.tr("This would be installed") if recorded else self.tr("Ready to install")
        )
        self._proposal = proposal
        grid = QGridLayout()
        grid.setHorizontalSpacing(20)
        grid.setVerticalSpacing(6)
        grid.setColumnStretch(1, 1)
        for line, row in enumerate(plan_rows(proposal)):
            grid.addWidget(Label(row.label, "muted", wrap=False), line, 0)
            grid.setRowMinimumHeight(line, self.fontMetrics().height() + 6)
            grid.addWidget(Label(row.value), line, 1)
            if row.question:
                link = button(self.tr("Change"), partial(change, row.question), "link")
                link.setAccessibleName(self.tr("Change: {0}").format(row.label))
                grid.addWidget(link, line, 2)
        self.copy_button = button(self.tr("Copy as co&mmand"), self._copy, "link")
        fill(
            self.body,
            Box("plain", grid),
            *map(NoticeBox, proposal.plan.warnings),
            *(StatusLine("info", reason) for reason in proposal.plan.reasons),
            self.copy_button,
        )

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(install_command(self._proposal))
        self.copy_button.setText(self.tr("Co&mmand copied"))
