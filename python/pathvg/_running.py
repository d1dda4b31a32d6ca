"""Runs a command so that it behaves as Python's own long calls do.

The command works on a thread of its own, without the GIL. The calling thread waits, and so it can receive Ctrl-C, show
the progress, and run the user's callback. The separate thread also keeps the caller's PyTorch modes, such as no_grad,
away from the command.
"""

import json
import logging
import queue
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pathvg import _core
from pathvg._errors import InputError
from pathvg._options import flags_of
from pathvg._results import Row, flat_metrics

logger = logging.getLogger("pathvg")

SECONDS_BETWEEN_LOGGED_LINES = 30


class ProgressLine:
    """In a terminal or a notebook, one line that is written over. Elsewhere, a line of the log now and then."""

    def __init__(self) -> None:
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._is_drawn = is_watched and logger.isEnabledFor(logging.WARNING)
        self._width = 0
        self._last_logged = time.monotonic()

    def show(self, line: str) -> None:
        if self._is_drawn and (line or self._width):
            print("\r" + line.ljust(self._width), end="" if line else "\r", file=sys.stderr, flush=True)
            self._width = len(line)
        elif line and time.monotonic() - self._last_logged > SECONDS_BETWEEN_LOGGED_LINES:
            logger.info(line)
            self._last_logged = time.monotonic()


def run(command: str, keywords: Mapping[str, object], callback: Callable[[Row], object] | None = None) -> Any:
    """Returns the command's result, decoded from JSON."""
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function, not {type(callback).__name__}")
    flags = flags_of(command, keywords)
    progress = ProgressLine()
    # The command asks the calling thread for its chores through this queue, and None says that it has ended.
    chores: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
    callback_returned = threading.Semaphore(0)

    def show_progress(line: str) -> None:
        chores.put(lambda: progress.show(line))

    def call_back(row: str) -> None:
        if callback is not None:
            callback(flat_metrics(json.loads(row)))
        callback_returned.release()

    def take_metrics(row: str) -> None:
        if callback is not None:
            chores.put(lambda: call_back(row))
            callback_returned.acquire()

    observer = _core.Observer(show_progress, take_metrics)
    # Leaving this block waits for the command, so after Ctrl-C it has saved by the time that the caller hears of it.
    with ThreadPoolExecutor(1, "pathvg") as thread:
        try:
            result = thread.submit(_core.run, command, flags, observer)
            result.add_done_callback(lambda _: chores.put(None))
            while (chore := next_chore(chores)) is not None:
                chore()
        finally:
            observer.stop()
            # Nobody does chores any more, so the command must not wait for one.
            callback = None
            callback_returned.release()
            progress.show("")
    return json.loads(result.result())


def next_chore(chores: "queue.SimpleQueue[Callable[[], object] | None]") -> Callable[[], object] | None:
    # A signal that the system delivers to another thread does not end this wait, so the wait is kept short.
    while True:
        try:
            return chores.get(timeout=0.1)
        except queue.Empty:
            continue
