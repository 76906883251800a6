"""A set of worker processes, and the requests that wait for them."""

import logging
import threading
from collections.abc import Mapping
from contextlib import suppress
from queue import Empty, LifoQueue
from typing import Any, NamedTuple

from jtriage.worker_process import WorkerLostError, WorkerProcess

_LONGEST_WAIT_SECONDS = 120


class Limits(NamedTuple):
    """On each request. A worker that passes one ends, and another takes its place."""

    seconds: float = 60
    memory_bytes: int = 1 << 30  # not on Windows
    yields: bool = False  # the processor, to every other process


class LaneFullError(Exception):
    """The job was not started."""


def _warm_worker(limits: Limits, environment: Mapping[str, str]) -> WorkerProcess:
    worker = WorkerProcess("jtriage_web.workers.process", environment, yields=limits.yields)
    worker.ask(limits)
    return worker


class Lane:
    """It grows to `size` processes only when that many requests come at once."""

    def __init__(self, size: int, most_waiting: int, limits: Limits, environment: Mapping[str, str]) -> None:
        self._size, self._most_jobs = size, size + most_waiting
        self._limits, self._environment = limits, environment
        self._idle: LifoQueue[WorkerProcess | None] = LifoQueue()  # None for one that could not start
        self._lock = threading.Lock()
        self._workers = self._jobs = 0

    def warm_up(self) -> None:
        """Returns when one worker is ready."""
        with self._lock:
            self._workers += 1
        self._start_worker()

    def run(self, job: object) -> Any:
        with self._lock:
            if self._jobs >= self._most_jobs:
                raise LaneFullError
            self._jobs += 1
        try:
            worker = self._take()
            try:
                outcome = worker.ask(job)
            except WorkerLostError:
                self._grow(lost=1)
                raise
            self._idle.put(worker)
            return outcome
        finally:
            with self._lock:
                self._jobs -= 1

    def close(self) -> None:
        """A busy worker ends by itself, when this process does."""
        with suppress(Empty):
            while True:
                if worker := self._idle.get_nowait():
                    worker.stop()

    def _take(self) -> WorkerProcess:
        self._grow()
        while True:
            try:
                worker = self._idle.get(timeout=_LONGEST_WAIT_SECONDS)
            except Empty:
                raise LaneFullError from None
            if worker and worker.is_alive():
                return worker
            self._grow(lost=1)
            if not worker:
                raise LaneFullError
            worker.stop()

    def _grow(self, lost: int = 0) -> None:
        """In the background, since a busy worker is often free before a new one is warm."""
        with self._lock:
            self._workers -= lost
            if self._workers < min(self._jobs, self._size):
                self._workers += 1
                threading.Thread(target=self._start_worker, daemon=True).start()

    def _start_worker(self) -> None:
        try:
            self._idle.put(_warm_worker(self._limits, self._environment))
        except (OSError, WorkerLostError) as error:
            logging.getLogger("jtriage_web").error("a worker could not start: %r", error.__cause__ or error)
            self._idle.put(None)
