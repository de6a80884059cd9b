"""Decide whether a run's values can be trusted. The healer only proposes."""

from driftkit.gate.case import Assertion, Case, Verdict
from driftkit.gate.empty import is_empty_result
from driftkit.gate.guard import GuardedPage, guard, page_kind
from driftkit.gate.history import History, Lesson, learn
from driftkit.gate.judge import judge

__all__ = [
    "Assertion",
    "Case",
    "GuardedPage",
    "History",
    "Lesson",
    "Verdict",
    "guard",
    "is_empty_result",
    "judge",
    "learn",
    "page_kind",
]
