"""`jtriage bot` in a process of its own, without its waits. `--blind` takes away its look at the topic."""

import subprocess
import sys
from functools import partial
from pathlib import Path


def start(*arguments):
    command = [sys.executable, "-m", "tests.bot.process", *arguments]
    root = Path(__file__).parents[2]
    return subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def _shorten_silence(response):
    """A short timeout for every request would also end sound ones on a busy machine."""
    if "Fake-Silence" in response.headers:
        response.request.extensions["timeout"]["read"] = 0.01


def _run():
    from jtriage.bot import loop, markers, sites
    from jtriage.cli import main
    from jtriage.forums import http
    from jtriage.store import database

    http.httpx.Client = partial(http.httpx.Client, event_hooks={"response": [_shorten_silence]})
    patience = sites.PATIENCE._replace(timeout=600, sleep=lambda _: None)
    sites.open_sites = partial(sites.open_sites, patience=patience)
    loop._LEASE_PATIENCE = 0
    database._WRITE_SETTINGS += ("synchronous = OFF",)  # a kill, unlike a power cut, spares what was written
    if "--blind" in sys.argv:
        sys.argv.remove("--blind")
        markers.own_replies = lambda *_: {}
    main(["bot", *sys.argv[1:]])


if __name__ == "__main__":
    _run()
