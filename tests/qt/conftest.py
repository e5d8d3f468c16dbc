import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton

from installer_gui.plan.request import Request
from installer_gui.qt.flow import Flow
from installer_gui.qt.window import Window
from tests.support import machines


class Driver:
    """Uses the real window as a person would."""

    def __init__(self, qtbot, request, recording):
        self.qtbot, self.window = qtbot, Window()
        self.flow = Flow(self.window, request, recording and machines.path_of(recording))
        self.window.show()
        self.window.activateWindow()
        self.flow.start()

    @property
    def page(self):
        return self.window.page

    @property
    def text(self):
        return "\n".join(
            label.text() for label in self.page.findChildren(QLabel) if label.isVisible()
        )

    def wait_for(self, page):
        self.qtbot.waitUntil(lambda: type(self.page).__name__ == page, timeout=120_000)
        self.qtbot.waitUntil(lambda: self.page.heading.isVisible())
        return self

    def click(self, control, then=None):
        assert control.isVisible() and control.isEnabled()
        self.qtbot.mouseClick(control, Qt.MouseButton.LeftButton)
        return self.wait_for(then) if then else self

    def next(self, *pages):
        for page in pages:
            self.click(self.window.primary, page)
        return self

    def press_button(self, text, then=None):
        buttons = self.page.findChildren(QPushButton)
        return self.click(
            next(b for b in buttons if b.text().replace("&", "").startswith(text)), then
        )

    def menu(self, text, then=None):
        """Of the first environment in the list."""
        next(a for a in self.page.boxes[0].menu.actions() if a.text().startswith(text)).trigger()
        return self.wait_for(then) if then else self

    def press(self, key):
        self.qtbot.keyClick(self.window.focusWidget() or self.window, key)


@pytest.fixture
def wizard(qtbot, bench):
    drivers = []

    def open_wizard(recording=None, first="HardwarePage", **wishes):
        sources = {"index_url": bench.index.url, "package_index": bench.general.url}
        drivers.append(Driver(qtbot, Request(**sources | wishes), recording))
        return drivers[-1].wait_for(first)

    yield open_wizard
    for driver in drivers:
        driver.flow.jobs.quit()
        qtbot.waitUntil(driver.window.isHidden, timeout=60_000)
        driver.window.deleteLater()
