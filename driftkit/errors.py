"""The roots of driftkit's error tree. A message says where, what and what to do.

DriftkitError
├── InvalidCall         exit code 2: the command or its arguments are wrong
│   └── InvalidProject  the YAML is wrong; carries every problem found
├── Refused             exit code 1: a valid request that the warehouse's state doesn't allow
└── RunFailed           exit code 1: one table's run can't go on, and nothing of it lands
    ├── OutOfScope      no valid scope record covers the request
    ├── NotADataPage    a login, error, block or maintenance page
    └── LimitExceeded   input past a documented limit
"""

from collections.abc import Iterable
from dataclasses import dataclass


class DriftkitError(Exception):
    """Anything that driftkit explains to the user instead of showing a traceback."""

    exit_code = 1


class InvalidCall(DriftkitError):
    exit_code = 2


@dataclass(frozen=True, order=True)
class Problem:
    """One fault in a project file. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    message: str
    hint: str = ""

    def __str__(self) -> str:
        head = f"{self.file}:{self.line}:{self.column}: {self.message}"
        return f"{head}\n  {self.hint}" if self.hint else head


class InvalidProject(InvalidCall):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(sorted(set(problems)))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Refused(DriftkitError):
    pass


class RunFailed(DriftkitError):
    pass


class OutOfScope(RunFailed):
    pass


class NotADataPage(RunFailed):
    pass


class LimitExceeded(RunFailed):
    pass
