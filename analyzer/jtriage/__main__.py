"""The entry point of the `jtriage` command and of `python -m jtriage`."""

import atexit
import gc


def start() -> None:
    # Start-up makes many objects and no garbage. Collecting then, and again at exit, cost a tenth of a scan.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from jtriage.cli import main

    main(prog_name="jtriage")


if __name__ == "__main__":
    start()
