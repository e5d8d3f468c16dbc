"""Where a running JupyterLab is, and how to stop it."""

from collections.abc import Callable
from functools import partial

from installer_gui.base.language import tr
from installer_gui.qt.pages.page import Page
from installer_gui.qt.widgets.basic import Label, button, fill, strip
from installer_gui.qt.widgets.panels import CopyField, open_page


class JupyterPage(Page):
    def __init__(self, url: str, tunnel: str | None, stop: Callable[[], None]) -> None:
        super().__init__(tr("JupyterLab is running"))
        text = tr("It keeps running if you close this window. File, Shut Down there ends it.")
        fill(self.body, Label(text))
        if tunnel:
            first = tr("On your own computer, run this first")
            fill(self.body, Label(first, "muted"), CopyField(first, tunnel, tr("Copy co&mmand")))
        self.address = CopyField(tr("Address"), url, tr("Copy &address"))
        browse = button(tr("&Open in the browser"), partial(open_page, url))
        fill(self.body, self.address, strip(browse, button(tr("&Stop JupyterLab"), stop), None))
