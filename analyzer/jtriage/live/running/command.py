"""Runs the user's command as nearly as possible as if we were not there."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from jtriage.live.running.channels import STDERR, STDOUT, Channel, open_channels
from jtriage.live.running.hangs import Watchdog
from jtriage.live.running.mailbox import Mailbox
from jtriage.live.running.signals import Relay
from jtriage.live.running.transcript import Transcript


class Ending(NamedTuple):
    status: int  # minus the number of a signal that killed it
    #: It was told to stop, or the reader of its output went away; neither calls for a diagnosis.
    stopped: bool
    transcript: Transcript
    #: Why some of its output could not be delivered, or could not be watched.
    faults: tuple[OSError, ...] = ()
    #: It has crashed but not ended, so `status` is only what it is expected to be.
    hangs: bool = False


def run_command(arguments: Sequence[str], mailbox: Mailbox, hung: Callable[[Ending], None]) -> Ending:
    """Raises OSError only if the command cannot be started. Another thread may call `hung`, once."""
    transcript, faults = Transcript(), []
    try:
        streams = open_channels(transcript)
    except OSError as fault:
        streams, faults = {}, [fault]
    channels, relay = set(streams.values()), Relay()
    child = subprocess.Popen(
        [_program(arguments[0]), *arguments[1:]],
        stdout=streams[STDOUT].inlet if STDOUT in streams else None,
        stderr=streams[STDERR].inlet if STDERR in streams else None,
        env={**_variables(), **mailbox.variables()},
        # The shell may have opened more for it, as for <(...). Nothing that we open is inherited.
        close_fds=sys.platform == "win32",
    )
    watchdog = Watchdog(transcript, mailbox, lambda: hung(Ending(1, False, transcript, hangs=True)))
    status = relay.wait(child, lambda: _start(channels, watchdog), lambda: _resize(channels))
    stopped = relay.explains(status)
    try:
        relay.release()
        watchdog.stop()
        for channel in channels:
            channel.finish()
    except KeyboardInterrupt:
        stopped = True
    faults += [channel.write_error for channel in channels if channel.write_error]
    stopped |= any(channel.reader_gone for channel in channels)
    return Ending(status, stopped, transcript, tuple(faults))


def _start(channels: Iterable[Channel], watchdog: Watchdog) -> None:
    watchdog.start()
    for channel in channels:
        channel.start()


def _resize(channels: Iterable[Channel]) -> None:
    for channel in channels:
        channel.resize()


def _program(name: str) -> str:
    """Windows would look beside our own Python before the PATH, and would not find a .bat."""
    if sys.platform == "win32":
        import shutil

        return shutil.which(name) or name
    return name


def _variables() -> dict[str, str]:
    variables = dict(os.environ)
    if sys.platform == "win32" and os.isatty(STDOUT):
        # Behind a pipe, Python would hold its output back, and raise on what the code page lacks.
        variables.setdefault("PYTHONUNBUFFERED", "1")
        variables.setdefault("PYTHONIOENCODING", f"{os.device_encoding(STDOUT) or ''}:replace")
    elif "LC_CTYPE" in variables:
        # Under the C locale, our own Python has set this variable for itself.
        with suppress(OSError), open("/proc/self/environ", "rb") as file:  # noqa: PTH123
            given = dict(os.fsdecode(entry).partition("=")[::2] for entry in file.read().split(b"\0"))
            del variables["LC_CTYPE"]
            variables |= {name: value for name, value in given.items() if name == "LC_CTYPE"}
    return variables
