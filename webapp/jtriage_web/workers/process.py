"""A worker. It answers the jobs on its standard input, and ends when the server does."""

import faulthandler
import os
import pickle
import signal
import sys
from contextlib import suppress

from jtriage_web.app import log_warnings, warm_up, worker_app
from jtriage_web.workers.forwarding import answer
from jtriage_web.workers.lanes import Limits


def _work() -> None:
    # A terminal or systemd signals the whole group, and the server lets the requests in flight finish.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    jobs, outcomes = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    limits: Limits = pickle.load(jobs)
    log_warnings()
    app = worker_app()
    warm_up(app)
    _confine(limits)
    outcome = None  # says that it is ready
    while True:
        pickle.dump(outcome, outcomes)
        outcomes.flush()
        job = pickle.load(jobs)
        # This stops even a loop in C, and logs where it was.
        faulthandler.dump_traceback_later(limits.seconds, exit=True)
        outcome = answer(app, job)
        faulthandler.cancel_dump_traceback_later()


def _confine(limits: Limits) -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError):  # the operator's own limit is lower
            resource.setrlimit(resource.RLIMIT_DATA, (limits.memory_bytes, limits.memory_bytes))


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        _work()
