"""Works through a stream of batches in worker processes, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from jtriage.model.errors import JtriageError
from jtriage.model.language import Text

if TYPE_CHECKING:
    from concurrent.futures import Future

#: Reports to a batch, and so to a transaction.
BATCH = 100
#: Fewer reports than this are done sooner than workers start.
WORTHWHILE = 200
#: One process does all the writing, and cannot keep up with more.
_MOST_WORKERS = 8
_WORKER_DIED = Text(
    "A worker process ended early or could not start. "
    "What was done is kept, and the next run goes on from there.",
    "有一个工作进程提前退出了，或者没能启动。已经完成的部分都保留着，下次运行会接着做。",
)

Kept = TypeVar("Kept")
Given = TypeVar("Given")
Made = TypeVar("Made")


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, _MOST_WORKERS)


def each(
    work: Callable[[Given], Made], batches: Iterable[tuple[Kept, Given]], workers: int
) -> Iterator[tuple[Kept, Made]]:
    """The first of each pair stays here, and `work` is given the second. With no workers it runs here too."""
    if not workers:
        yield from ((kept, work(given)) for kept, given in batches)
        return

    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    # Windows has only `spawn`, and a forked child must not inherit SQLite's locks.
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker)
    under_way: deque[tuple[Kept, Future[Made]]] = deque()
    try:
        for kept, given in batches:
            try:
                under_way.append((kept, pool.submit(work, given)))
            except (RuntimeError, OSError) as error:  # no process can start, or this one is exiting
                raise JtriageError(_WORKER_DIED) from error
            if len(under_way) > workers + 1:
                oldest, future = under_way.popleft()
                yield oldest, future.result()
        yield from ((kept, future.result()) for kept, future in under_way)
    except BrokenProcessPool as error:
        raise JtriageError(_WORKER_DIED) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """Ctrl-C is the parent's to handle, and a parent that is killed leaves no worker behind."""
    import gc
    import signal
    import threading
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000)
    threading.Thread(target=end_with_parent, daemon=True).start()
