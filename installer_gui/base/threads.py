"""Doing several slow things side by side."""

import queue
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from installer_gui.base.events import CancelToken

T = TypeVar("T")
R = TypeVar("R")


def in_background(work: Callable[[], R]) -> Callable[[], R]:
    """Starts it now. The function returned waits for the result, or raises what it raised."""
    executor = ThreadPoolExecutor(max_workers=1)
    future = executor.submit(work)
    executor.shutdown(wait=False)
    return future.result


def side_by_side(
    work: Callable[[T], R], items: Iterable[T], cancel: CancelToken, *, workers: int = 8
) -> list[R]:
    """`map` on daemon threads: unlike an executor's, a stalled one holds up no Cancel."""
    waiting = list(enumerate(items))[::-1]
    count = len(waiting)
    finished: queue.SimpleQueue[tuple[int, R] | Exception] = queue.SimpleQueue()

    def serve() -> None:
        while True:
            try:
                position, item = waiting.pop()
            except IndexError:
                return
            try:
                finished.put((position, work(item)))
            except Exception as error:
                finished.put(error)

    for _ in range(min(workers, count)):
        threading.Thread(target=serve, daemon=True).start()
    results: dict[int, R] = {}
    try:
        while len(results) < count:
            cancel.check()
            try:
                answer = finished.get(timeout=0.05)
            except queue.Empty:
                continue
            if isinstance(answer, Exception):
                raise answer
            results[answer[0]] = answer[1]
    finally:
        waiting.clear()
    return [results[position] for position in range(count)]
