"""Contracts: the checks that they stand for, and how a run's rows fare against them."""

from driftkit.quality.checks import CheckResult, CheckSpec, Context, checks_of, needs_warm_up
from driftkit.quality.engine import warm_up
from driftkit.quality.validation import expectation_problems, validate

__all__ = [
    "CheckResult",
    "CheckSpec",
    "Context",
    "checks_of",
    "expectation_problems",
    "needs_warm_up",
    "validate",
    "warm_up",
]
