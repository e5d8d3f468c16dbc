"""A report's contents, before it is saved."""

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QComboBox

from installer_gui.base.language import tr
from installer_gui.bundle.contents import SUMMARY_NAME
from installer_gui.qt.pages.page import Page
from installer_gui.qt.widgets.basic import Label, button, fill, row
from installer_gui.qt.widgets.panels import LogView, Outcome

_MOST_SHOWN_CHARACTERS = 500_000


class ReportPage(Page):
    def __init__(self, files: dict[str, str]) -> None:
        super().__init__(tr("This is what the report holds"))
        self._files = files
        self.names = QComboBox()
        self.names.setAccessibleName(tr("File of the report"))
        self.names.addItems(list(files))
        self.names.currentTextChanged.connect(self._show_file)
        self.view = LogView(lines=22)
        self.view.setMaximumBlockCount(0)
        self.copy_button = button(tr("Copy su&mmary"), self._copy)
        self.outcome = Outcome()
        text = tr(
            "Names, home folders and secrets are replaced, as far as we can recognise them. "
            "Nothing is uploaded."
        )
        fill(
            self.body,
            Label(text, "muted"),
            self.outcome,
            row(self.names, self.copy_button),
            self.view,
        )
        self._show_file(self.names.currentText())

    def _show_file(self, name: str) -> None:
        text = self._files[name]
        rest = (
            tr("\n… (the rest is in the saved file)") if len(text) > _MOST_SHOWN_CHARACTERS else ""
        )
        self.view.setPlainText(text[:_MOST_SHOWN_CHARACTERS] + rest)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._files[SUMMARY_NAME])
        self.copy_button.setText(tr("Su&mmary copied"))
