"""Runs the engine off the window's thread, one job at a time."""

import queue
import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer

from installer_gui.base.errors import WizardError
from installer_gui.base.events import CancelToken, Event, Task
from installer_gui.base.logs import explain

T = TypeVar("T")
_MOST_CALLS_PER_TICK = 200


class Worker(QObject):
    """The job's thread touches nothing of Qt's: it queues calls, which a timer makes for it."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._calls: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._cancel = CancelToken()
        self._timer = QTimer(self, interval=30)
        self._timer.timeout.connect(self._deliver)

    def start(
        self,
        job: Callable[[Task], T],
        on_result: Callable[[T], None],
        on_error: Callable[[WizardError], None],
        on_event: Callable[[Event], None] = lambda _event: None,
    ) -> None:
        self.abandon()
        calls = self._calls = queue.SimpleQueue()
        cancel = self._cancel = CancelToken()

        def finish(report: Callable[[], None]) -> None:
            self._timer.stop()
            report()

        def work() -> None:
            try:
                result = job(Task(cancel, lambda event: calls.put(partial(on_event, event))))
            except Exception as error:
                calls.put(partial(finish, partial(on_error, explain(error))))
            else:
                calls.put(partial(finish, partial(on_result, result)))

        # Not a daemon: the program must not exit in the middle of undoing an install.
        threading.Thread(target=work).start()
        self._timer.start()

    def cancel(self) -> None:
        """The job still reports how it ended."""
        self._cancel.cancel()

    def abandon(self) -> None:
        """Cancel, and hear no more of it."""
        self.cancel()
        self._timer.stop()

    def _deliver(self) -> None:
        for _ in range(_MOST_CALLS_PER_TICK):
            if self._calls.empty() or not self._timer.isActive():
                return
            self._calls.get()()
