"""The entry point of the `jtriage` command and of `python -m jtriage`."""

import atexit
import gc
import os
import sys


def start() -> None:
    # Start-up makes many objects and no garbage. Collecting then, and again at exit, cost a tenth of a scan.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from jtriage.cli import main

    try:
        main(prog_name="jtriage")
    except SystemExit as done:
        # A scan holds nothing but its output, and taking the interpreter apart costs 3% of one.
        if sys.argv[1:2] == ["scan"] and done.code in (0, 1):
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(done.code)
        raise


if __name__ == "__main__":
    start()
