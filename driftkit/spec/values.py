"""Checked text values: regular expressions, locales, time zones, encodings, schedules and names."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Annotated

from pydantic import AfterValidator

# Leaves room for a source's and a table's name, and their suffixes, in one 255-byte file name.
MAX_NAME = 100
_CRON_PARTS = (
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("day", 1, 31, ""),
    ("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    ("weekday", 0, 7, "sun mon tue wed thu fri sat"),
)
_CRON_WORDS = {
    "hourly": "0 * * * *",
    "daily": "0 0 * * *",
    "weekly": "0 0 * * 0",
    "monthly": "0 0 1 * *",
    "yearly": "0 0 1 1 *",
}


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint that names the nearest choice, or else lists them."""
    from rapidfuzz import fuzz, process

    by_folded = {choice.casefold(): choice for choice in choices}
    if near := process.extractOne(word.casefold()[:MAX_NAME], list(by_folded), scorer=fuzz.ratio, score_cutoff=65):
        return f"Did you mean {by_folded[near[0]]}?"
    valid = list(by_folded.values())
    if not valid:
        return "There are none to choose from."
    return f"Choose from: {', '.join(valid[:25])}{', …' if len(valid) > 25 else '.'}"


def name_problem(name: str, kind: str) -> str | None:
    """Why `name` can't name a source, table or union. It becomes a folder, a view and an asset key."""
    if not re.fullmatch(r"[^\W_][\w\- ]*(?<! )", name) or len(name.encode()) > MAX_NAME:
        return f"{name!r} can't name a {kind}; use up to {MAX_NAME} letters, digits, _ and -, starting with no _ or -"
    if "__" in name:
        return f"{name!r} can't name a {kind}; __ is kept for views such as claims__history, so use a single _"
    return None


def _regex(text: str) -> str:
    import regex

    # The regex module unrolls counted repeats as it compiles, so nested ones could fill the memory.
    repeats = [int(count) for count in re.findall(r"\{(\d{1,12})(?:,\d*)?\}", text)]
    nested = 1
    for count in re.findall(r"\)\{(\d{1,12})(?:,\d*)?\}", text):
        nested *= max(int(count), 1)
    if nested * max(repeats, default=1) > 1_000_000:
        raise ValueError(f"{text} repeats too often; use + or * in place of large counts")
    try:
        regex.compile(text)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"{text} is not a regular expression: {error}; single quotes keep backslashes") from None
    return text


@cache
def _locale(text: str) -> str:
    from babel import Locale, UnknownLocaleError

    try:
        return str(Locale.parse(text.strip().replace("-", "_")))
    except (ValueError, UnknownLocaleError):
        raise ValueError(f"{text} is not a locale; write a language and a country, such as en_US or de_DE") from None


@cache
def _timezone(text: str) -> str:
    import zoneinfo

    try:
        zoneinfo.ZoneInfo(text)
    except (ValueError, OSError, zoneinfo.ZoneInfoNotFoundError):
        hint = suggest(text, sorted(zoneinfo.available_timezones()))
        hint = hint if hint.endswith("?") else "write it like Europe/Berlin or UTC"
        raise ValueError(f"{text} is not a time zone; {hint}") from None
    return text


def _cron_item_fits(item: str, low: int, high: int, names: str) -> bool:
    for number, name in enumerate(names.split(), low):
        item = item.replace(name, str(number))
    found = re.fullmatch(r"(?:\*|(\d{1,2})(?:-(\d{1,2}))?)(?:/[1-9]\d?)?", item)
    return bool(found and all(low <= int(number) <= high for number in found.groups() if number))


def _cron(text: str) -> str:
    parts = _CRON_WORDS.get(text.strip().removeprefix("@"), text).split()
    example = 'write minute, hour, day, month and weekday, such as "0 6 * * *", or @daily'
    if len(parts) != len(_CRON_PARTS):
        raise ValueError(f"{text} is not a cron schedule; {example}")
    for part, (name, low, high, names) in zip(parts, _CRON_PARTS, strict=True):
        last_day = name == "day" and part.lower() == "l"
        items = (re.sub("#[1-5]$", "", item) if name == "weekday" else item for item in part.lower().split(","))
        if not last_day and not all(_cron_item_fits(item, low, high, names) for item in items):
            raise ValueError(f"{part} is no {name} ({low} to {high}); {example}")
    return " ".join(parts)


def _encoding(text: str) -> str:
    from w3lib.encoding import resolve_encoding

    try:
        # Python's codecs include some, such as zlib, that don't give text.
        known = re.fullmatch(r"[\w-]+", text, re.ASCII) and "a".encode(resolve_encoding(text) or "?")
    except (LookupError, UnicodeError):
        known = None
    if not known:
        raise ValueError(f"{text} is not an encoding; write it like utf-8, windows-1252 or shift_jis")
    return text


Encoding = Annotated[str, AfterValidator(_encoding)]
Regex = Annotated[str, AfterValidator(_regex)]
LocaleName = Annotated[str, AfterValidator(_locale)]
Timezone = Annotated[str, AfterValidator(_timezone)]
Cron = Annotated[str, AfterValidator(_cron)]
