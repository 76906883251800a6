"""A worker. It answers the jobs on its standard input, and ends when the server does."""

import faulthandler
import sys
from contextlib import suppress

from flask import Flask

from jtriage.worker_process import answer_messages
from jtriage_web.app import log_warnings, warm_up, worker_app
from jtriage_web.workers.forwarding import Job, Outcome, answer
from jtriage_web.workers.lanes import Limits


class _Answerer:
    """The first message holds the limits, and its answer says that the worker is warm."""

    _app: Flask
    _limits: Limits

    def __call__(self, message: Limits | Job) -> Outcome | None:
        if isinstance(message, Limits):
            log_warnings()
            self._app, self._limits = worker_app(), message
            warm_up(self._app)
            _confine(message)
            return None
        # This stops even a loop in C, and logs where it was.
        faulthandler.dump_traceback_later(self._limits.seconds, exit=True)
        outcome = answer(self._app, message)
        faulthandler.cancel_dump_traceback_later()
        return outcome


def _confine(limits: Limits) -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError):  # the operator's own limit is lower
            resource.setrlimit(resource.RLIMIT_DATA, (limits.memory_bytes, limits.memory_bytes))


if __name__ == "__main__":
    answer_messages(_Answerer())
