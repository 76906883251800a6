"""Decides when a snapshot is taken, and leaves it in the folder that `run` reads.

A process's files there are named after its id. `.jsonl` has a line for each snapshot, and `.failed` says
that it ought to end soon. No Python can run safely after a crash, so two more are made ready beforehand:
`.calls` has the latest pass of new shapes, and `.stack` is for the Python stack.
"""

from __future__ import annotations

import atexit
import builtins
import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from functools import wraps
from importlib import import_module
from typing import Any, Callable, Iterable

from . import crashes, frames, values
from .layers import Layers
from .snapshots import Place, Snapshot, places

_LONGEST_MESSAGE = 4000


class _Allowance:
    """Seconds for work that may prove needless: some at first, then a share of the time that passes."""

    def __init__(self, at_first: float, share: float) -> None:
        self._share = share
        self._free_from = time.monotonic() - at_first / share

    def spend(self, work: Callable[[], None]) -> bool:
        if time.monotonic() < self._free_from:
            return False
        start = time.process_time()
        try:
            work()
        finally:
            self._free_from += (time.process_time() - start) / self._share
        return True


class Hook:
    def __init__(self, jittor: Any, folder: str) -> None:
        self.layers = Layers(jittor)
        self._folder = folder
        self._pid = os.getpid()
        self._reported: set[Any] = set()
        self._for_caught = _Allowance(0.5, 0.005)
        self._for_passes = _Allowance(0.005, 0.002)
        self._lock = threading.RLock()

    def forked(self) -> None:
        self._lock = threading.RLock()
        self._reported.clear()
        self.layers.calls.clear()

    def path(self, suffix: str) -> str:
        return os.path.join(self._folder, f"{os.getpid()}{suffix}")

    def exception(self, error: BaseException | None, fate: str) -> None:
        """Its fate is "ended" the process, "exited" in its handler, "printed", or "left" a layer."""
        if not isinstance(error, Exception) or error.__traceback__ is None:
            return
        stack = places(error.__traceback__.tb_frame.f_back, error.__traceback__)
        if fate == "printed" and error.__traceback__.tb_frame.f_code.co_name == "_worker_main":
            fate = "exited"  # a Dataset's worker goes on to stop the program with a signal
        name, final = type(error).__name__, fate in ("ended", "exited")
        key = (final or fate, name, *_lines(stack))
        if key in self._reported:
            return

        def write() -> None:
            self._reported.add(key)
            occasion = "raised" if fate == "ended" else "caught"
            self._append(fate, self._snapshot(occasion, stack, error=name, message=_message(error)))

        if final:
            open(self.path(".failed"), "wb").close()
            write()
        else:
            self._for_caught.spend(write)

    def report(
        self, kind: str, figures: dict[str, Any], layer: Any = None, inputs: Iterable[Any] = ()
    ) -> None:
        """For `watch`. Each kind is reported once for each of the user's lines."""
        with suppress(Exception):
            stack = places(sys._getframe())
            key = (kind, *[line for line in _lines(stack) if frames.is_users(line[0])][-1:])
            if key not in self._reported:
                self._reported.add(key)
                snapshot = self._snapshot("watched", stack)
                snapshot.add_observation(kind, figures, layer, inputs)
                self._append("watched", snapshot)

    def passed(self) -> bool:
        return self._for_passes.spend(self._keep_calls)

    def _keep_calls(self) -> None:
        with open(self.path(".part"), "w", encoding="ascii") as file:
            file.write(self._snapshot("crash", None).json())
        os.replace(self.path(".part"), self.path(".calls"))

    def _snapshot(self, occasion: str, stack: list[Place] | None, **fields: str) -> Snapshot:
        in_worker = os.getpid() != self._pid or any(
            frame.f_code.co_name in ("_worker_main", "spawn_main") for frame, _, _ in stack or ()
        )
        version = getattr(self.layers.jittor, "__version__", None)
        snapshot = Snapshot(self.layers, occasion=occasion, in_worker=in_worker, jittor=version, **fields)
        if stack is not None:
            snapshot.add_frames(stack)
            snapshot.add_globals()
        return snapshot

    def _append(self, fate: str, snapshot: Snapshot) -> None:
        line = f'{{"fate":"{fate}","time":{time.time()},"snapshot":{snapshot.json()}}}\n'
        with self._lock, open(self.path(".jsonl"), "ab", buffering=0) as file:
            file.write(line.encode("ascii"))


def _lines(stack: list[Place]) -> list[tuple[str, int]]:
    return [(frame.f_code.co_filename, line) for frame, line, _ in stack]


def _message(error: BaseException) -> str:
    """`str` could run the user's code, or force a Var among the arguments."""
    texts = [each for each in error.args if type(each) is str]
    plain = _is_plain(error.args) and type(error).__module__ == "builtins"
    return values.text(str(error) if plain else " ".join(texts), _LONGEST_MESSAGE)


def _is_plain(value: Any) -> bool:
    if type(value) in (tuple, list):
        return all(map(_is_plain, value))
    return type(value) in (str, int, float, sys.modules["jittor"].NanoVector)


def _before(owner: Any, name: str, notice: Callable[..., None]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def noticed(*args: Any, **keywords: Any) -> Any:
        with suppress(Exception):
            notice(*args)
        return original(*args, **keywords)

    setattr(owner, name, noticed)


def _follow_printing(hook: Hook) -> None:
    """Jittor's `excepthook`, its Dataset workers and `logging` all print through this class."""
    original = traceback.TracebackException.__init__

    @wraps(original)
    def init(self: Any, *args: Any, **keywords: Any) -> None:
        with suppress(Exception):
            if keywords.get("_seen") is None:  # else it is the cause of another
                hook.exception(args[1], "ended" if args[1] is getattr(sys, "last_value", None) else "printed")
        original(self, *args, **keywords)
        with suppress(Exception):
            self.stack[:] = [each for each in self.stack if not frames.is_ours(each.filename)]

    traceback.TracebackException.__init__ = init  # type: ignore[method-assign]


def _follow_exits(hook: Hook) -> None:
    def exiting(*args: Any) -> None:
        if args and args[-1] not in (0, None):
            hook.exception(sys.exc_info()[1], "exited")

    def ended() -> None:
        with suppress(Exception):
            hook.exception(getattr(sys, "last_value", None), "ended")

    atexit.register(ended)
    _before(sys, "exit", exiting)
    _before(os, "_exit", exiting)
    if type(getattr(builtins, "exit", None)).__name__ == "Quitter":
        _before(type(builtins.exit), "__call__", lambda _, *args: exiting(*args))
    if hasattr(threading, "excepthook"):
        _before(threading, "excepthook", lambda raised: hook.exception(raised.exc_value, "printed"))


def install(jittor: Any, folder: str, watch: bool) -> None:
    """Each part stands alone, so one that does not fit this Jittor costs only itself."""
    hook = Hook(jittor, folder)

    def start_watching() -> None:
        import_module(".watch", __package__).install(jittor, hook.report)

    parts: list[Callable[[], None]] = [
        hook.layers.follow_constructors,
        lambda: hook.layers.follow_calls(lambda: hook.exception(sys.exc_info()[1], "left"), hook.passed),
        lambda: _follow_printing(hook),
        lambda: _follow_exits(hook),
        lambda: os.register_at_fork(after_in_child=hook.forked),
        lambda: crashes.keep_stack(lambda: hook.path(".stack")),
    ]
    for part in [*parts, start_watching] if watch else parts:
        with suppress(Exception):
            part()
