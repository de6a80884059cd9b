"""The number of rows that a listing says it has."""

import re

from driftkit.document import Document, text
from driftkit.spec import Target

_NUMBER = r"(?<![\d.,])(?:\d{1,3}(?:[,.'’  \u202f]\d{3})+|\d{1,12})(?!\d)"
_OF = r"(?:\b(?:of|von|de|sur|di|van|av|af|z|ze|из)\b|/)"
_PAGE_OF = re.compile(rf"\b(?:page|seite|p[aá]gina|sida|side|strona|страница)\s*\d+(?:\s*{_OF}\s*{_NUMBER})?", re.I)
_SPAN = rf"{_NUMBER}\s*(?:[-–—]|to|bis|à|a|through)\s*{_NUMBER}"
_SPAN_OF = re.compile(rf"{_SPAN}\s*(?:[^\W\d]+\s+)?{_OF}\s*(?:[^\W\d]+\s+){{0,3}}({_NUMBER})", re.I)
_AFTER_OF = re.compile(rf"{_OF}\s*(?:[^\W\d]+\s+){{0,3}}({_NUMBER})", re.I)
_PAGER = re.compile(r"(?<!\S)1 (?:2|…|\.\.\.)(?!\S)(?: (?:\d{1,12}|…|\.\.\.)(?!\S))*")
_COUNT_NOUNS = "results?|records?|items?|entries|entry|rows?|match(?:es)?"


def stated_total(document: Document, target: Target, table_name: str) -> int | None:
    """From the target; if a redesign took that away, from the page's one phrase that can only be a total."""
    if target.selector and (values := document.values(target.selector)):
        return total_in(values[0], table_name)
    if document.kind != "html":
        return None
    words = text(document.root)
    found = {_integer(n) for n in _SPAN_OF.findall(words)} or _counted(_without_pages(words), table_name)
    return found.pop() if len(found) == 1 else None


def total_in(words: str, table_name: str) -> int | None:
    """230, from "230", "Showing 1–50 of 230 (filtered from 900)" or "Page 1 of 5, 230 results"."""
    words = _without_pages(words[-1000:])
    if match := _SPAN_OF.search(words) or _AFTER_OF.search(words):
        return _integer(match[1])
    found = _counted(words, table_name) or {_integer(n) for n in re.findall(_NUMBER, re.sub(_SPAN, " ", words))}
    return found.pop() if len(found) == 1 else None


def _without_pages(words: str) -> str:
    """Without "page 1 of 5" and a pager's "1 2 3 … 9", whose last number would join a total that follows it."""

    def after_pager(run: re.Match[str]) -> str:
        parts = run[0].split()
        for index in range(1, len(parts)):
            before, part = parts[index - 1 : index + 1]
            if before.isdecimal() and part.isdecimal() and int(part) != int(before) + 1:
                return " ".join(parts[index:])
        return ""

    return _PAGER.sub(after_pager, _PAGE_OF.sub(" ", words))


def _counted(words: str, table_name: str) -> set[int]:
    """Numbers of rows, where the rows go by a general word or the table's own name."""
    name = re.escape(table_name.replace("_", " ").removesuffix("s"))
    pattern = rf"({_NUMBER})\s+(?:{_COUNT_NOUNS}|{name}s?)\b(?!\s+(?:per|a|/)\s*page|\s+selected)"
    return {_integer(number) for number in re.findall(pattern, words, re.I)}


def _integer(number: str) -> int:
    return int(re.sub(r"\D", "", number))
