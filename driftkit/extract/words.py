"""The words that pages write for nothing, yes and no."""

from functools import cache

_NULL_WORDS = frozenset((
    "n/a", "n.a.", "n.a", "na", "n/d", "n.d.", "n/v", "k.a.", "k. a.", "s/o", "none", "null", "nil", "nan", "nat",
    "#n/a", "undefined", "not available", "not applicable", "not set", "unknown",
))  # fmt: skip
# Bare, these may be a state or a relative link.
_WRAPPED_NULL_WORDS = _NULL_WORDS | {"empty", "blank"}
_DASHES = "-‐‑‒–—―− "
_WRAPPING = _DASHES + "()[]<>"
_TRUE = "true|t|yes|y|1|on|checked|enabled|x|✓|✔|☑|✅|ja|oui|sí|si|sì|sim|tak|да|はい|是|wahr|vrai|verdadero"
_FALSE = "false|f|no|n|0|off|unchecked|disabled|✗|✘|✕|✖|☐|❌|nein|nee|nej|non|não|nie|нет|いいえ|否|falsch|faux|falso"


def is_null_word(text: str) -> bool:
    """Whether the text stands for no value, in a column that isn't a string."""
    if not text.strip(_DASHES):
        return True
    inner = text.strip(_WRAPPING)
    return inner.casefold() in (_NULL_WORDS if inner == text.strip() else _WRAPPED_NULL_WORDS)


@cache
def boolean_words() -> dict[str, bool]:
    return {**dict.fromkeys(_TRUE.split("|"), True), **dict.fromkeys(_FALSE.split("|"), False)}
