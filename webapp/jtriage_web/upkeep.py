"""Work that no visitor should wait for: erasing expired shares, diagnosing again, updating the index."""

import threading
import time
from functools import partial
from typing import cast

from flask import Flask

from jtriage.kb import index
from jtriage.kb.derived.catching_up import catch_up
from jtriage.kb.shares import expire_shares
from jtriage.model.errors import JtriageError

_INTERVAL_SECONDS = 600


class Upkeep:
    """Its thread lives only while there is work, so a host may fork after loading the app."""

    def __init__(self, app: Flask, workers: int) -> None:
        # One worker takes the scans off this process, and leaves the other cores to the visitors.
        self._catch_up = partial(catch_up, workers=min(workers, 1))
        self._logger = app.logger
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._wanted = False
        self._due = 0.0
        app.extensions["upkeep"] = self
        app.before_request(self.start_if_due)

    def start(self) -> None:
        """A round that is under way may have missed the latest change, so another follows it."""
        with self._lock:
            self._wanted, self._due = True, time.monotonic() + _INTERVAL_SECONDS
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._work, name="jtriage-upkeep", daemon=True)
                self._thread.start()

    def start_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.start()

    def wait(self) -> None:
        if thread := self._thread:
            thread.join()

    def _work(self) -> None:
        while self._take_round():
            for chore in (expire_shares, self._catch_up, index.refresh):
                try:
                    chore()
                except JtriageError as error:
                    self._logger.warning("%s", error)

    def _take_round(self) -> bool:
        with self._lock:
            wanted, self._wanted = self._wanted, False
            if not wanted:
                self._thread = None
            return wanted


def upkeep_of(app: Flask) -> Upkeep:
    return cast(Upkeep, app.extensions["upkeep"])
