"""Notice when selectors stop reading the right thing, and propose new ones. The gate decides on them."""

from driftkit.heal.model import ROWS, Alternative, Fingerprint, Heal, Layout, Memory, Resolution, Rung, heal_id
from driftkit.heal.past import KnownRows, Past
from driftkit.heal.question import Chooser

__all__ = [
    "ROWS",
    "Alternative",
    "Chooser",
    "Fingerprint",
    "Heal",
    "KnownRows",
    "Layout",
    "Memory",
    "Past",
    "Resolution",
    "Rung",
    "heal_id",
]
