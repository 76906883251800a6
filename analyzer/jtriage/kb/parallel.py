"""Works through a stream of batches in worker processes, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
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

    from concurrent.futures import ThreadPoolExecutor
    from queue import SimpleQueue

    from jtriage.worker_process import WorkerLostError, WorkerProcess

    idle: SimpleQueue[WorkerProcess] = SimpleQueue()

    def done_by_a_worker(given: Given) -> Made:
        worker = idle.get()
        try:
            made: Made | Exception = worker.ask((work, given))
        except WorkerLostError as error:
            raise JtriageError(_WORKER_DIED) from error
        finally:
            idle.put(worker)
        if isinstance(made, Exception):
            raise made
        return made

    under_way: deque[tuple[Kept, Future[Made]]] = deque()
    with ThreadPoolExecutor(workers) as threads, ExitStack() as started:
        for number, (kept, given) in enumerate(batches):
            try:
                if number < workers:
                    worker = WorkerProcess(__name__, {})
                    started.callback(worker.stop)
                    idle.put(worker)
                under_way.append((kept, threads.submit(done_by_a_worker, given)))
            except (RuntimeError, OSError) as error:  # no process can start, or this one is exiting
                raise JtriageError(_WORKER_DIED) from error
            if len(under_way) > workers + 1:
                oldest, future = under_way.popleft()
                yield oldest, future.result()
        yield from ((kept, future.result()) for kept, future in under_way)


def _outcome(job: tuple[Callable[[Given], Made], Given]) -> Made | Exception:
    work, given = job
    try:
        return work(given)
    except Exception as error:
        return error


if __name__ == "__main__":
    import gc

    from jtriage.worker_process import answer_messages

    gc.set_threshold(100_000)
    answer_messages(_outcome)
