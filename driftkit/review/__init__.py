"""Deciding on held runs and past heals."""

from driftkit.review.decisions import Promotion, discard, held_run, promote, revoke
from driftkit.review.queue import Item, heal_of, queue, report_of

__all__ = ["Item", "Promotion", "discard", "heal_of", "held_run", "promote", "queue", "report_of", "revoke"]
