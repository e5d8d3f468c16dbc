"""Draws the window's screens on a simulated computer: python -m tests.support.screenshots FOLDER"""

import os
import sys
import tempfile
import time
from pathlib import Path

import pytest
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication, QLabel, QPushButton

from installer_gui.plan.request import Request
from installer_gui.qt.flow import Flow
from installer_gui.qt.window import Window
from tests.support import machines
from tests.support.bench import Bench
from tests.support.home import move_home


def palette(dark):
    made = QPalette(QColor("#303030" if dark else "#efefef"))
    colours = ("#1e1e1e", "#f2f2f2") if dark else ("#ffffff", "#1c1c1c")
    made.setColor(QPalette.ColorRole.Base, QColor(colours[0]))
    for role in (QPalette.ColorRole.WindowText, QPalette.ColorRole.Text):
        made.setColor(role, QColor(colours[1]))
    made.setColor(QPalette.ColorRole.PlaceholderText, QColor("#a0a0a0" if dark else "#707070"))
    made.setColor(QPalette.ColorRole.Highlight, QColor("#308cc6"))
    return made


class Camera:
    def __init__(self, bench, folder):
        self.bench, self.folder = bench, folder

    def open(self, snapshot=None, **wishes):
        self.window = Window()
        sources = {"index_url": self.bench.index.url, "package_index": self.bench.general.url}
        self.flow = Flow(self.window, Request(**sources, **wishes), snapshot)
        self.window.show()
        self.flow.start()
        self.wait_for("HardwarePage")

    def wait(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, self.window.page.heading.text()
            QApplication.processEvents()
            time.sleep(0.01)

    def wait_for(self, page):
        self.wait(lambda: type(self.window.page).__name__ == page)

    def wait_for_text(self, text):
        self.wait(lambda: text in [x.text() for x in self.window.page.findChildren(QLabel)])

    def next(self, page):
        self.window.primary.click()
        self.wait_for(page)

    def take(self, name):
        for dark in (True, False):
            QApplication.setPalette(palette(dark))
            for _ in range(5):
                QApplication.processEvents()
            self.window.grab().save(str(self.folder / f"{name}{'-dark' if dark else ''}.png"))


def walk(camera, bench):
    camera.open(machines.path_of(machines.WINDOWS))
    camera.window.banner.hide()
    camera.take("hardware")
    camera.open()
    camera.next("ProjectPage")
    camera.window.page.advanced.set_open(True)
    camera.take("project")
    bench.index.faults.status = 503
    camera.next("ProblemPage")
    camera.take("problem")
    bench.index.faults.status = None
    camera.next("ReviewPage")
    camera.take("review")
    camera.next("ProgressPage")
    camera.wait(lambda: "which card" in camera.window.page.status.text())
    camera.window.cancel.click()
    camera.take("install")
    camera.next("DonePage")
    camera.take("done")
    bench.set_gpus(fault="crash-in-kernel")
    camera.open()
    for page in ("ProjectPage", "ReviewPage", "DonePage"):
        camera.next(page)
    camera.take("failed")
    bench.set_gpus(fault="crash-with-igpu")
    bench.venv = Path.home() / "ComfyUI" / "venv"
    bench.make_by_hand("torch[device-gfx1102]==2.15.0+rocm10.2.0")
    bench.make_by_hand("wants-new-torch", index=bench.general)
    camera.open()
    camera.window.page.fix_link.click()
    camera.wait_for_text("No problems found")
    camera.window.page.place.setText(str(bench.venv))
    camera.window.primary.click()
    camera.wait_for_text("Confirmed")
    camera.take("troubleshooter")
    camera.next("RepairPage")
    camera.take("repair")
    camera.window.primary.click()
    camera.wait_for_text("The repair was applied and tested.")
    camera.take("repaired")
    next(b for b in camera.window.page.findChildren(QPushButton) if "Save" in b.text()).click()
    camera.wait_for("ReportPage")
    camera.take("report")
    for name in ("ubuntu2204-kfd-denied-7900xtx", "win-basic-adapter-igpu-nvidia", machines.EPYC):
        camera.open(machines.path_of(name))
        if name == machines.EPYC:
            camera.window.page.boxes["cpu"].radio.click()
        camera.take(name)


def main():
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication([])
    app.setStyle("Fusion")
    app.setFont(QFont("Inter", 10))
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as monkeypatch:
        move_home(monkeypatch, Path(scratch, "jane"))
        bench = Bench(Path(scratch), monkeypatch)
        walk(Camera(bench, folder), bench)


if __name__ == "__main__":
    main()
