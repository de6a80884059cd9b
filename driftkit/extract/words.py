"""The words that pages write for nothing, yes and no."""

from functools import cache

_NULL_WORDS = frozenset((
    "n/a", "n.a.", "n.a", "na", "n/d", "n.d.", "n/v", "k.a.", "k. a.", "s/o", "none", "null", "nil", "nan", "nat",
    "<na>", "#n/a", "undefined", "(none)", "(null)", "(empty)", "(blank)", "not available", "not applicable",
    "not set", "(not set)", "unknown",
))  # fmt: skip
_DASHES = "-‐‑‒–—―− "
_TRUE = "true|t|yes|y|1|on|checked|enabled|x|✓|✔|☑|✅|ja|oui|sí|si|sì|sim|tak|да|はい|是|wahr|vrai|verdadero"
_FALSE = "false|f|no|n|0|off|unchecked|disabled|✗|✘|✕|✖|☐|❌|nein|nee|nej|non|não|nie|нет|いいえ|否|falsch|faux|falso"


def is_null_word(text: str) -> bool:
    """Whether the text stands for no value, in a column that isn't a string."""
    return not text.strip(_DASHES) or text.casefold() in _NULL_WORDS


@cache
def boolean_words() -> dict[str, bool]:
    return {**dict.fromkeys(_TRUE.split("|"), True), **dict.fromkeys(_FALSE.split("|"), False)}
