"""Keeps Dagster's SQLite event log open during a build.

Dagster opens a new engine for each event, which compiles its SQL again and checkpoints the file: 0.15 s a table.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import dagster as dg
import sqlalchemy as sa


@contextmanager
def kept_open(instance: dg.DagsterInstance) -> Iterator[None]:
    """Other storages pool their connections themselves, and are left alone."""
    storage = instance.event_log_storage
    connect = getattr(storage, "_connect", None)
    if connect is None or not hasattr(storage, "conn_string_for_shard"):
        yield
        return
    engines: dict[str, sa.Engine] = {}
    lock = threading.RLock()

    @contextmanager
    def connect_again(shard: str) -> Iterator[sa.Connection]:
        with lock:
            if shard not in engines:
                with connect(shard) as first:  # creates the shard's tables
                    engines[shard] = sa.create_engine(first.engine.url, connect_args={"timeout": 60})
                opened.callback(engines[shard].dispose)
                # With a write-ahead log, this can lose the last events to a power cut, but never the file.
                sa.event.listen(engines[shard], "connect", lambda raw, _: raw.execute("PRAGMA synchronous = NORMAL"))
            with engines[shard].begin() as connection:
                yield connection

    with ExitStack() as opened:
        vars(storage)["_connect"] = connect_again
        opened.callback(vars(storage).pop, "_connect")
        yield
