"""What a landed run says about the rows that it didn't see."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftkit.store.records import Window
from driftkit.store.stack import Mask, Numbers, mask

NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Sweep:
    at: int
    complete: bool
    window: Window | None
    gone_urls: Collection[str]
    heal_ids: tuple[str, ...]


def within(window: Window, column: Callable[[str], pa.ChunkedArray], partly: bool = False) -> Mask:
    """Which rows are dated in the window, or were fetched in a window that lies (if only `partly`) inside it."""
    if window.column:
        first = last = column(window.column).cast(pa.date32())
    else:
        first, last = column("_window_start"), column("_window_end")
    if partly:
        first, last = last, first
    return mask(pc.and_(pc.greater_equal(first, window.start), pc.less_equal(last, window.end)))


def first_sweep(sweeps: Sequence[Sweep], seen: Numbers, column: Callable[[str], pa.ChunkedArray]) -> Numbers:
    """For each row, when the first run after `seen` would have found it again had it been there, or NEVER."""
    first = np.full(len(seen), NEVER)
    for sweep in sorted(sweeps, key=lambda sweep: sweep.at):
        open_rows = (first == NEVER) & (seen < sweep.at)
        if not open_rows.any():
            continue
        covered = (
            within(sweep.window, column) if sweep.complete and sweep.window else np.full(len(seen), sweep.complete)
        )
        if sweep.gone_urls:
            covered |= mask(pc.is_in(column("_url"), pa.array(sweep.gone_urls, pa.string())))
        first[open_rows & covered] = sweep.at
    return first
