"""The evidence for and against reading a field from a candidate, as named numbers that mostly lie between 0 and 1.

None of them knows a site or a framework. The scorer's weights say what each is worth.
"""

from driftkit.heal.onerow.features.agreement import known_likeness, likeness
from driftkit.heal.onerow.features.weigh import weigh_all
from driftkit.heal.onerow.features.wording import NAMES_A_FIELD, label_match
from driftkit.heal.onerow.scorer import Features

__all__ = ["NAMES_A_FIELD", "Features", "known_likeness", "label_match", "likeness", "weigh_all"]
