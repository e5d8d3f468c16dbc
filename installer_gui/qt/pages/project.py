"""Screen 2: where the environment goes, and the settings that most people never open."""

from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from installer_gui.base.text import size
from installer_gui.plan.request import Request
from installer_gui.qt.pages.page import Page
from installer_gui.qt.widgets.basic import Label, button, column, fill, holding, refill, row
from installer_gui.qt.widgets.panels import Fold
from installer_gui.qt.widgets.status import StatusLine
from installer_gui.workflow.choices import (
    folder_within,
    inspect_folder,
    python_wishes,
    suggested_folder,
)
from installer_gui.workflow.computer import Computer
from installer_gui.workflow.wording import FOLDER_QUESTION


class ProjectPage(Page):
    def __init__(self, computer: Computer, request: Request, show_advanced: bool) -> None:
        super().__init__(FOLDER_QUESTION)
        self._recorded = computer.recorded
        self.folder = QLineEdit()
        self.folder.setAccessibleName(self.tr("Folder"))
        self._report = column(spacing=6)
        intro = self.tr(
            "PyTorch gets a folder of its own, called an environment. Your other Python "
            "installations stay as they are, and deleting the folder removes it."
        )
        place = holding(
            column(row(self.folder, button(self.tr("B&rowse…"), self._browse)), self._report)
        )
        self.advanced = Fold(self.tr("&Advanced"), self._settings(computer, request))
        self.advanced.set_open(show_advanced)
        fill(self.body, Label(intro, "muted"), place, self.advanced)
        if computer.recorded:
            place.hide()
            text = self.tr("The folder is chosen on that computer itself.")
            self.body.insertWidget(1, StatusLine("info", text))
        else:
            self.folder.textChanged.connect(self._check_folder)
            self.folder.setText(str(suggested_folder(request)))
        self.first_focus = (
            self.python if show_advanced else None if computer.recorded else self.folder
        )

    def _settings(self, computer: Computer, request: Request) -> QWidget:
        def field(value: str | None, default: str) -> QLineEdit:
            return QLineEdit(value or "", placeholderText=default)

        self.python = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.python.addItems(["", *python_wishes(computer.machine)])
        self.python.setEditText(request.python or "")
        if typed := self.python.lineEdit():
            typed.setPlaceholderText(self.tr("The best that fits; or a version, or a path"))
        self.torch = field(request.torch, self.tr("The newest"))
        self.rocm = field(request.rocm, self.tr("The newest"))
        self.channel = QComboBox()
        self.channel.addItems([self.tr("Stable"), self.tr("Nightly (untested)")])
        self.channel.setCurrentIndex(int(request.channel == "nightly"))
        self.index = field(request.index_url, self.tr("An index address, or a folder of wheels"))
        self.package_index = field(request.package_index, "PyPI")
        self.proxy = field(request.proxy, self.tr("The system's"))
        form = QFormLayout(horizontalSpacing=16, verticalSpacing=8)
        form.setContentsMargins(4, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, control in (
            (self.tr("&Python"), self.python),
            (self.tr("Py&Torch version"), self.torch),
            (self.tr("R&OCm version"), self.rocm),
            (self.tr("Re&leases"), self.channel),
            (self.tr("PyTorch &mirror"), self.index),
            (self.tr("Oth&er packages"), self.package_index),
            (self.tr("Pro&xy"), self.proxy),
        ):
            control.setAccessibleName(name.replace("&", ""))
            form.addRow(name, control)
            form.labelForField(control).setMinimumHeight(self.fontMetrics().height() + 14)
        widget = holding(form)
        form.setRowVisible(self.rocm, not request.on_cpu)
        return widget

    def _browse(self) -> None:
        if picked := QFileDialog.getExistingDirectory(self, FOLDER_QUESTION):
            self.folder.setText(str(folder_within(picked)))

    def _check_folder(self) -> None:
        report = inspect_folder(self.folder.text())
        if problem := report.problem:
            lines = [StatusLine("failed", f"{problem.message} {problem.hint}")]
        else:
            free = self.tr("{0} free on this drive.").format(size(report.free_bytes))
            lines = [StatusLine("passed", free)]
            if report.exists:
                text = self.tr("We made this environment. Only what differs will be changed.")
                lines.append(StatusLine("info", text))
            lines += [StatusLine("warning", notice.text) for notice in report.notices]
        refill(self._report, *lines)
        self.changed.emit()

    def answer(self, request: Request) -> Request | None:
        """None while the folder will not do."""
        if not self._recorded:
            report = inspect_folder(self.folder.text())
            if report.problem:
                return None
            request = replace(request, folder=report.folder)
        return replace(
            request,
            python=self.python.currentText().strip() or None,
            torch=self.torch.text().strip() or None,
            rocm=self.rocm.text().strip() or None,
            channel="nightly" if self.channel.currentIndex() else "stable",
            index_url=self.index.text().strip() or None,
            package_index=self.package_index.text().strip() or None,
            proxy=self.proxy.text().strip() or None,
        )
