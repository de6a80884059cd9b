"""How far a listing has been read: enough to check its total, and for `retry` to go on from there."""

import json
from dataclasses import dataclass, field

from driftkit.fetch.engine import Element
from driftkit.fetch.errors import PagingFailed
from driftkit.spec import Target


@dataclass(frozen=True)
class Way:
    """How to get to the next page: by one of these."""

    url: str | None = None
    position: str | int | None = None
    """A page number, offset or cursor."""
    element: Element | None = None


@dataclass
class Progress:
    pages: int = 0
    rows: int = 0
    last_rows: int = 0
    first_total: int | None = None
    last_total: int | None = None
    digests: dict[str, None] = field(default_factory=dict)

    def add(self, rows: int, digest: str, total: int | None) -> None:
        self.pages += 1
        self.rows += rows
        self.last_rows = rows
        self.digests[digest] = None
        if total is not None:
            self.first_total = total if self.first_total is None else self.first_total
            self.last_total = total

    def reconcile(self, url: str, target: Target) -> int:
        """The stated total. Rows come and go during a long walk, so the lower of its first and last figure counts."""
        if self.first_total is None or self.last_total is None:
            if not self.rows:
                return 0
            raise PagingFailed(
                f"{url} doesn't state its total where navigate.total looks ({target.selector or target.describe}), "
                "so the listing may be incomplete. Correct that selector."
            )
        total = min(self.first_total, self.last_total)
        if self.rows < total:
            raise PagingFailed(
                f"{url} states a total of {total:,} rows, but its {self.pages:,} page(s) held {self.rows:,}. "
                "Check the paging under navigate, and whether the portal caps its results."
            )
        return total

    def dump(self, way: Way | None) -> str:
        """Of the digests only the first and last, which are the pages that sites repeat; all would grow the journal."""
        ends = dict.fromkeys([next(iter(self.digests)), next(reversed(self.digests))])
        return json.dumps({**vars(self), "digests": ends, "way": way and [way.url, way.position]})

    @classmethod
    def load(cls, state: str) -> tuple["Progress", Way | None]:
        values = json.loads(state)
        way = values.pop("way")
        return cls(**values), Way(*way) if way else None
