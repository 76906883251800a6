"""`jtriage bot` in a process of its own, with short waits. `--blind` takes away its look at the topic."""

import os
import subprocess
import sys
from pathlib import Path


def start(*arguments, timeout=600):
    environment = os.environ | {"TEST_TIMEOUT": str(timeout)}
    command = [sys.executable, "-m", "tests.bot.process", *arguments]
    root = Path(__file__).parents[2]
    return subprocess.Popen(
        command, cwd=root, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


if __name__ == "__main__":
    from functools import partial

    from jtriage.bot import markers, running, sites
    from jtriage.cli import main

    patience = sites.PATIENCE._replace(timeout=float(os.environ["TEST_TIMEOUT"]), sleep=lambda _: None)
    sites.open_sites = partial(sites.open_sites, patience=patience)
    running._LEASE_PATIENCE = 0
    if "--blind" in sys.argv:
        sys.argv.remove("--blind")
        markers.own_replies = lambda *_: {}
    main(["bot", *sys.argv[1:]])
