"""Dates and timestamps as any locale writes them."""

import re
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo

from driftkit.extract.moments import NOT_A_DATE, Moment, take_apart
from driftkit.extract.reader import Format, Reader, Unfit, locale_of
from driftkit.extract.zones import zone_named
from driftkit.spec import Field

ORDERS = ("dmy", "mdy", "ymd")
CENTURY_PIVOT = 69  # as in POSIX: 68 is 2068, and 69 is 1969
# Outside these years a date is a misreading or of another calendar, such as the Buddhist. 9999 means "no end".
_YEARS = range(1500, 2400)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:?\d\d)?)?", re.ASCII)
# Seconds or milliseconds since 1970 that fall in 2001 to 2096. Other lengths are more likely identifiers.
_EPOCH = re.compile(r"([1-3]\d{9}(?:\.\d{1,9})?)|([1-3]\d{12})|/Date\((-?\d{1,13})(?:[-+]\d{4})?\)/", re.ASCII)
_START_OF_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NO_SUCH_DAY = Unfit("is not a day of the calendar when read like the rest of its column")


def _order_in(pattern: str) -> str | None:
    """The order of day, month and year in a pattern such as dd/MM/yyyy."""
    order = "".join(dict.fromkeys(re.findall("[dmy]", re.sub("'.*?'", "", pattern).lower())))
    return order if order in ORDERS else None


class DateReader(Reader):
    """A convention is an order of day, month and year. It matters only to values that don't show their own."""

    ambiguity = Unfit(
        "could have its day, month and year in more than one order; "
        "set the source's locale, or the field's format (such as \"dd/mm/yyyy\")"
    )

    def __init__(
        self,
        texts: Mapping[str, int],
        field: Field,
        locale: str | None,
        timezone: str | None,
        remembered: Format | None,
    ) -> None:
        super().__init__(texts, remembered)
        self._is_date, self._locale, self._stated = field.type == "date", locale, field.format or ""
        name = field.timezone or timezone
        self._zone: tzinfo = ZoneInfo(name) if name else UTC
        self._open = [
            moment
            for text in self.texts
            if "%" not in self._stated
            and not _ISO.fullmatch(text)
            and isinstance(moment := take_apart(text, locale), Moment)
            and len(moment.numbers[0]) < 3
            and moment.month is None
        ]
        # Beside a month's name, a short year comes first only in languages that spell dates out that way.
        spelt_out = self._stated or (locale_of(locale).date_formats["long"].pattern if locale else "")
        self._named_order = "ymd" if _order_in(spelt_out) == "ymd" else "dmy"

    def conventions(self) -> list[str]:
        if "%" in self._stated or not self._open:
            return ["dmy"]
        if stated := _order_in(self._stated):
            return [stated]
        # A short year comes first only where that is the custom, or in an all-numeric date with dashes.
        dashed = not self._locale and any(moment.separator == "-" for moment in self._open)
        return list(ORDERS if dashed or "ymd" in self.expected() else ORDERS[:2])

    def expected(self) -> list[str]:
        orders = []
        if (pattern := self.remembered.pattern) and any(moment.separator in pattern for moment in self._open):
            orders.append(_order_in(pattern) if re.fullmatch(r"[dmy]+(.)[dmy]+\1[dmy]+", pattern) else None)
        elif pattern and any(moment.separator == "." for moment in self._open):
            # The portal has changed its custom, so the declared locale may be out of date. In Babel's data, no locale
            # that writes dots puts the month first.
            orders.append("dmy")
        if self._locale:
            orders.append(_order_in(locale_of(self._locale).date_formats["short"].pattern))
        return [order for order in orders if order]

    def parse(self, text: str, convention: str) -> object:
        try:
            moment = self._moment(text, convention)
            if isinstance(moment, Unfit):
                return moment
            if self._is_date:
                return moment.date()
            return (moment if moment.tzinfo else moment.replace(tzinfo=self._zone)).astimezone(UTC)
        except (ValueError, OverflowError, re.error):
            return Unfit(f"doesn't fit the format {self._stated}") if "%" in self._stated else _NO_SUCH_DAY

    def _moment(self, text: str, order: str) -> datetime | Unfit:
        if "%" in self._stated:
            return datetime.strptime(text, self._stated)  # noqa: DTZ007 - `parse` supplies the zone
        if _ISO.fullmatch(text):
            return datetime.fromisoformat(text)
        if epoch := _EPOCH.fullmatch(text):
            microseconds = Decimal(epoch[1]) * 10**6 if epoch[1] else int(epoch[2] or epoch[3]) * 1000
            return (_START_OF_EPOCH + timedelta(microseconds=int(microseconds))).astimezone(self._zone)
        moment = take_apart(text, self._locale)
        if isinstance(moment, Unfit):
            return moment
        day = _calendar_day(moment, self._named_order if moment.month else order)
        if isinstance(day, Unfit):
            return day
        local = datetime.combine(day, moment.clock or time())
        if moment.zone is None or self._is_date:
            return local
        zone = zone_named(moment.zone, local, self._zone, self._locale)
        return zone if isinstance(zone, Unfit) else local.replace(tzinfo=zone)

    def format(self, convention: str | None) -> Format:
        if convention is None or "%" in self._stated:
            return self.remembered
        patterns: Counter[str] = Counter()
        for text, count in self.texts.items():
            if pattern := self._pattern(text, convention):
                patterns[pattern] += count
        if not patterns or self.remembered.pattern in patterns:
            return self.remembered
        # Where styles mix, the one whose order had to be settled is the one worth remembering.
        return Format(pattern=max(patterns, key=lambda pattern: (pattern[:2] in ("dd", "mm"), patterns[pattern])))

    def _pattern(self, text: str, order: str) -> str | None:
        if _ISO.fullmatch(text):
            return "yyyy-mm-dd"
        if _EPOCH.fullmatch(text):
            return "time since 1970"
        moment = take_apart(text, self._locale)
        if isinstance(moment, Unfit):
            return None
        if moment.month:
            return "month names"
        order = "ymd" if len(moment.numbers[0]) > 2 else order
        year = "y" * max(2, len(moment.numbers[order.index("y")]))
        return moment.separator.join(year if part == "y" else part * 2 for part in order)


def _calendar_day(moment: Moment, order: str) -> date | Unfit:
    numbers = moment.numbers
    if len(numbers[0]) > 2:
        order = "ymd"
    elif moment.month and len(numbers[1]) > 2:
        order = "dmy"
    parts = dict(zip(order.replace("m", "") if moment.month else order, numbers, strict=True))
    if len(parts["y"]) not in (2, 4) or len(parts["d"]) > 2:
        return NOT_A_DATE
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 1900 if year >= CENTURY_PIVOT else 2000
    if year not in _YEARS and year not in (1, 9999):
        return Unfit(
            f"has a year outside {_YEARS.start} to {_YEARS.stop - 1}; if that is right, give the field's format"
        )
    return date(year, moment.month or int(parts["m"]), int(parts["d"]))
