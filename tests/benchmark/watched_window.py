"""Run by window.py: ours|bare paint|install|idle LAUNCH_TIME [the wizard's arguments]"""

import itertools
import json
import os
import signal
import sys
import time
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QLabel, QMainWindow

who, task, launched, *words = sys.argv[1:]
ticks = []


def report(**figures):
    print(json.dumps(figures), flush=True)
    os._exit(0)


def report_pauses(*_):
    pauses = sorted(after - before for before, after in itertools.pairwise(ticks))
    # Not getrusage, whose peak starts at that of the parent.
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
    usual = pauses[len(pauses) * 99 // 100]
    report(usual=usual, longest=pauses[-1], peak=peak, seconds=ticks[-1] - ticks[0])


def tick(window):
    page = type(window.page).__name__ if who == "ours" else "ProgressPage"
    if page == "ProblemPage":
        print(window.page.first_focus.accessibleName(), file=sys.stderr)
        os._exit(1)
    elif page == "ProgressPage":
        ticks.append(time.perf_counter())
    elif page == "DonePage":
        report_pauses()
    elif page != "BusyPage":
        window.primary.click()


def painted(window, _event):
    if task == "paint":
        report(paint=time.time() - float(launched))
    if not hasattr(window, "watch"):
        window.watch = QTimer(window, interval=10, timerType=Qt.TimerType.PreciseTimer)
        window.watch.timeout.connect(lambda: tick(window))
        window.watch.start()


if who == "ours":
    from installer_gui.__main__ import main
    from installer_gui.qt.window import Window

    Window.paintEvent = painted
    main(words)
else:
    signal.signal(signal.SIGTERM, report_pauses)
    app = QApplication([])
    bare = type("Bare", (QMainWindow,), {"paintEvent": painted})()
    bare.setCentralWidget(QLabel("Hello"))
    bare.show()
    app.exec()
