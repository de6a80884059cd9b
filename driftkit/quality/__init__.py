"""Contracts: the checks that they stand for, and how a run's rows fare against them."""

from typing import TYPE_CHECKING

from driftkit.lazy import lazy_exports
from driftkit.quality.checks import CheckResult, CheckSpec, Context, checks_of
from driftkit.quality.memo import memo_of, needs_warm_up
from driftkit.quality.worker import shut_down, warm_up

if TYPE_CHECKING:
    from driftkit.quality.validation import expectation_problems, validate
else:
    __getattr__ = lazy_exports(__name__, {"validation": ("expectation_problems", "validate")})

__all__ = [
    "CheckResult",
    "CheckSpec",
    "Context",
    "checks_of",
    "expectation_problems",
    "memo_of",
    "needs_warm_up",
    "shut_down",
    "validate",
    "warm_up",
]
