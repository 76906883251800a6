"""Stands between jtriage and the real Gitea. It passes everything on, and kills jtriage at chosen moments."""

import subprocess
import sys
import threading
from collections import Counter
from typing import NamedTuple

import httpx

from tests.fakes.server import HANG_UP, FakeServer, Response


class Kill(NamedTuple):
    """A SIGKILL at the process's nth request with that method.

    It comes `before` Gitea gets the request, once Gitea has carried it out but jtriage has `unheard` of
    that, or some seconds `after` the answer, which is when jtriage writes to its database.
    """

    moment: str
    method: str
    nth: int = 1
    seconds: float = 0.0


def command_of(arguments):
    return [sys.executable, "-m", "jtriage", *arguments]


class Relay(FakeServer):
    def __init__(self, gitea):
        super().__init__()
        self.kills = Counter()
        self.on_answer = lambda request, response: response
        self._gitea = httpx.Client(base_url=gitea, trust_env=False, timeout=120)
        self._process = self._kill = self._timer = None
        self._counted = Counter()

    def __exit__(self, *_):
        super().__exit__()
        self._gitea.close()

    def run(self, *arguments, kill=None, status=0, **options):
        """The output of the real `jtriage`, or None if it was killed."""
        self._kill, self._counted, self._timer = kill, Counter(), None
        with self._lock:
            self._process = subprocess.Popen(
                command_of(arguments), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
            )
        try:
            output = self._process.communicate(timeout=600)[0]
        finally:
            self._process.kill()
        with self._lock:
            if self._timer:
                self._timer.cancel()
        assert "Traceback" not in output, output
        if kill and self._process.returncode < 0:
            self.kills[f"{kill.moment} {kill.method}"] += 1
            return None
        assert self._process.returncode == status, output
        return output

    def answer(self, request):
        self._counted[request.method] += 1
        kill = self._kill
        is_due = kill and (kill.method, kill.nth) == (request.method, self._counted[request.method])
        response = (
            None if is_due and kill.moment == "before" else self.on_answer(request, self.forward(request))
        )
        if not is_due:
            return response
        if kill.moment == "after":
            self._timer = threading.Timer(kill.seconds, self._process.kill)
            self._timer.start()
            return response
        self._process.kill()
        return HANG_UP

    def forward(self, request):
        sent = {name: value for name, value in request.headers.items() if name.lower() != "host"}
        answer = self._gitea.request(
            request.method, request.path, params=request.query, headers=sent, content=request.body
        )
        kept = {
            name: answer.headers[name]
            for name in ("link", "location", "x-total-count")
            if name in answer.headers
        }
        return Response(answer.status_code, answer.content, kept)
