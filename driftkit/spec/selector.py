"""A selector, and whether it is well formed."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

SelectorKind = Literal["css", "xpath", "json"]

_PSEUDO = re.compile(r"""::(?:text|attr\(\s*['"]?[^\s'"()]+['"]?\s*\))(?=\s*(?:,|$))""")
_XPATH_NAMESPACES = {"re": "http://exslt.org/regular-expressions", "set": "http://exslt.org/sets"}


@dataclass(frozen=True, order=True)
class Selector:
    kind: SelectorKind
    text: str
    """As written, with any `::attr(name)` or `::text`."""

    def __str__(self) -> str:
        return self.text if self.kind == "css" else f"{self.kind}: {self.text}"

    def problem(self) -> str | None:
        """What is wrong with its syntax, if anything."""
        if not self.text.strip():
            return "the selector is empty; write one, or leave the key out to find the target by its description"
        return _CHECKS[self.kind](self.text.strip())


@lru_cache(maxsize=4096)
def _css_problem(text: str) -> str | None:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    if text.startswith(("/", "./", "(")):
        return f"{text} is not a CSS selector; it looks like XPath, which goes under xpath"
    # A pseudo-element alone, or after a combinator, applies to any element.
    plain = _PSEUDO.sub(lambda found: "*" if text[: found.start()][-1:] in " ,>+~" else "", text)
    unquoted = re.sub(r"""\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", "x", plain)
    if "::" in unquoted:
        return f"{text} is not a CSS selector; it may only end in ::text or ::attr(name)"
    # CSS closes brackets and quotes at the end of the input, which would hide a selector that was cut short.
    if any(unquoted.count(a) != unquoted.count(b) for a, b in ("[]", "()")) or re.search("['\"]", unquoted):
        return f"{text} is not a CSS selector; a bracket or quote is left open"
    try:
        LexborHTMLParser("").css(
            plain.replace(":contains(", ":lexbor-contains(").replace(":scope", ":root").lstrip(">+~")
        )
    except SelectolaxError:
        return f"{text} is not a CSS selector; try it with document.querySelector in a browser's console"
    return None


@lru_cache(maxsize=4096)
def _xpath_problem(text: str) -> str | None:
    from lxml import etree

    try:
        etree.XPath(text, namespaces=_XPATH_NAMESPACES)
    except (etree.XPathError, ValueError):
        return f"{text} is not an XPath 1.0 expression; try it with $x() in a browser's console"
    return None


@lru_cache(maxsize=4096)
def _json_problem(text: str) -> str | None:
    import jmespath

    try:
        jmespath.compile(text)
    except (ValueError, RecursionError):
        return f'{text} is not a JMESPath expression; write it like data.items[*] or "first-name", with no leading $.'
    return None


_CHECKS = {"css": _css_problem, "xpath": _xpath_problem, "json": _json_problem}
