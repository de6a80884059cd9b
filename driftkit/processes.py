"""Worker processes that hold no locks, leave Ctrl-C to their parent, and die with it."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor

_ORPHAN_CHECK_SECONDS = 0.5
# Importing Dagster or Great Expectations makes a million objects and no garbage; at Python's default of 700, the
# collector adds a fifth to that time.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000


def collect_garbage_seldom() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)


def stop_collecting_imports() -> None:
    """After a worker's first call, loky collects garbage in full. Among so many objects, that takes 0.2 s."""
    if multiprocessing.parent_process():
        gc.freeze()


def keep_arrow_from_pandas() -> None:
    """Arrow imports pandas, once, only to ask whether its first list is a Series: 0.3 s and 40 MB in each process.

    Call this before other threads use either. pandas can still be imported afterwards.
    """
    import pyarrow as pa

    sys.meta_path.insert(0, hiding := _WithoutPandas())
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(hiding)


class _WithoutPandas:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def start_workers(count: int, prepare: Callable[[], None] | None = None) -> Executor | None:
    """None where this is itself a daemonic worker, such as Celery's, which Python allows no children."""
    if multiprocessing.current_process().daemon:
        return None
    # Unlike multiprocessing, loky neither forks our threads nor imports the user's main script again.
    from loky import ProcessPoolExecutor

    # It would take a large run's columns for a leak, and restart the worker.
    patience = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e12"}
    workers: Executor = ProcessPoolExecutor(count, initializer=_serve, initargs=(os.getpid(), prepare), env=patience)
    return workers


def stop_workers(workers: Executor) -> None:
    feeder = getattr(getattr(workers, "_call_queue", None), "_thread", None)
    workers.shutdown(wait=True, kill_workers=True)  # type: ignore[call-arg]
    if feeder:
        # That thread frees the queue's semaphores as it ends. If we exit first, loky warns of a leak.
        feeder.join(_ORPHAN_CHECK_SECONDS)


def _serve(parent: int, prepare: Callable[[], None] | None) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_ORPHAN_CHECK_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    collect_garbage_seldom()
    if prepare:
        prepare()
