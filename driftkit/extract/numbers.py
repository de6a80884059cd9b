"""Numbers and money as any locale writes them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache

from driftkit.document import collapse
from driftkit.extract.reader import MAX_VALUE_LENGTH, Format, Reader, Unfit, locale_of
from driftkit.spec import Field

NUMBER_TYPES = ("integer", "decimal", "float")
PRECISION, SCALE = 38, 9
_THREE_DECIMALS = re.compile(r"(-?\d{1,3}\.\d{3})(%?)")
_NUMBER = re.compile(
    r"(?P<before>\D*?)(?P<digits>(?:\d|(?<![^\W\d_])[.,]\d)(?:[.,'’ʼ٫٬،．，\s]?\d)*)(?:[eE](?P<exponent>[-+−]?\d{1,3}))?"
    r"(?P<after>\D*)"
)
_MARKS = str.maketrans(
    {"’": "'", "ʼ": "'", "٫": ".", "٬": "'", "،": ",", "．": ".", "，": ",", **dict.fromkeys("\xa0\u202f\u2009", " ")}
)
_WHOLE = re.compile(
    r"\d*|[1-9]\d{0,2}([.,' ])(?:(?:\d{3}\1)*|(?<!\d{3}.)(?:\d\d\1)+)\d{3}"
)  # plain, in threes, or Indian
_MINUS = re.compile("[-‐‑‒–−﹣－]")
_NO_CENTS = re.compile(r"^[.,][-–—]{1,2}|^/[-=]")  # 12,- and 12.– and 500/- are whole amounts, not negative ones
_SIDE = re.compile(r"(?<![^\W\d_])(CR|DR)\b\.?", re.I)
_UNIT = re.compile(r"[^\s<>≤≥~≈±+=?&¼-¾⅐-⅞()]{1,20}(?: [^\s<>≤≥~≈±+=?&()]{1,20}){0,2}")
_MAGNITUDE = re.compile(
    r"(?:[kKMBT]|MM|[千万萬億亿만억]\w*|(?i:mn|mm?io|mill?|mln|mrd|mld|mds?|bn|tn|tsd|tys|thousands?|hundred|dozen|[mb]illi[oóa]\w+|"
    r"mill[oó]n\w*|milh\w+|mili[oa]\w+|trillions?|lakhs?|lacs?|crores?|тыс|млн|млрд))(?![^\W\d_])"
)
_LOCAL_SYMBOLS = frozenset(("kr", "rs", "rp", "rm", "r", "fr", "sfr", "zł", "kč", "ft", "lei", "s/", "ksh", "tl", "bs"))
_SHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#{3,}")
_COUNTERS = ("#", "№", "no", "nr", "x", "×")
_CLEAN = "pick the number out with clean: {regex: ...}"


@dataclass(frozen=True)
class Written:
    """A number taken apart, before its decimal mark is known."""

    digits: str
    """With its separators, in ASCII."""
    exponent: int | None
    negative: bool
    side: str | None
    unit: str

    def split(self, mark: str) -> tuple[str, str] | None:
        """The whole part, with its grouping, and the fraction; None if `mark` can't be its decimal mark."""
        whole, _, fraction = self.digits.partition(mark)
        return (whole, fraction) if _WHOLE.fullmatch(whole) and (not fraction or fraction.isdigit()) else None


@cache
def _currencies(locale: str | None) -> frozenset[str]:
    words = set(locale_of("en").currencies) | set(locale_of(locale or "en").currency_symbols.values())
    return frozenset(collapse(word).casefold().strip(".") for word in words) | _LOCAL_SYMBOLS


def _has_symbol(words: str) -> bool:
    return any(unicodedata.category(char) == "Sc" for char in words)


def _is_currency(word: str, locale: str | None) -> bool:
    if _has_symbol(word):
        letters = "".join(filter(str.isalpha, word))
        if not letters or (letters.isupper() and len(letters) <= 3 and letters not in ("WAS", "NOW")):
            return not set(word) & set("<>≤≥~≈±")
    return word.casefold() in _currencies(locale)


@lru_cache(maxsize=1024)
def _affixes(before: str, after: str, locale: str | None) -> tuple[bool, str | None, str] | Unfit:
    """The sign, the CR or DR mark and the unit that stand around the digits."""
    before, after = collapse(before), _NO_CENTS.sub("", collapse(after))
    signs = 0
    if "(" in before and ")" in after:
        before, after, signs = before.replace("(", "", 1), after.replace(")", "", 1), 1
    side = _SIDE.search(f"{before} {after}")
    before, after = _SIDE.sub("", before), _SIDE.sub("", after).strip()
    before, leading = _MINUS.subn("", before)
    if _MINUS.match(after[-1:]):
        after, signs = after[:-1], signs + 1
    elif _MINUS.match(after) and not after[1:2].isalpha():
        after, signs = after[1:], signs + 1
    before, after = before.replace("+", "").strip(" ."), after.strip(" .*")
    if signs + leading + bool(side) > 1:
        return Unfit("has more than one sign")
    if before.casefold() in _COUNTERS:
        before = ""
    if before and before not in ("%", "٪") and not _is_currency(before, locale):
        return Unfit(f"has words before its number; {_CLEAN}")
    in_money = after[:1] in ("m", "b") and not after[1:2].isalpha() and (before or _has_symbol(after))
    if in_money or (_MAGNITUDE.match(after) and after.casefold() not in _currencies(locale)):
        return Unfit("is abbreviated (thousands or millions), so it isn't exact; scale it with clean: {sql: ...}")
    if after and not _UNIT.fullmatch(after):
        return Unfit(f"has more than a unit after its number; {_CLEAN}")
    return bool(signs + leading), side[1].upper() if side else None, f"{before} {after}".strip()


@lru_cache(maxsize=16_384)
def take_apart(text: str, locale: str | None) -> Written | Unfit:
    if _SHEET_ERROR.fullmatch(text):
        return Unfit("is a spreadsheet's error value; to read it as null, add it to clean: {map: ...}")
    found = _NUMBER.fullmatch(text) if len(text) <= MAX_VALUE_LENGTH else None
    if found is None:
        several = any(map(str.isdecimal, text[:MAX_VALUE_LENGTH]))
        return Unfit(f"holds more than one number; {_CLEAN}" if several else "is not a number")
    affixes = _affixes(found["before"], found["after"], locale)
    if isinstance(affixes, Unfit):
        return affixes
    digits = found["digits"]
    if not digits.isascii():
        digits = "".join(str(unicodedata.decimal(char, char)) for char in digits).translate(_MARKS)
    exponent = int(found["exponent"].replace("−", "-")) if found["exponent"] else None
    return Written(digits, exponent, *affixes)


def unmistakable(stored: str) -> str:
    """A number that a file stores or a clean-up computes has no locale: 1.234 becomes 1.2340, which has one reading."""
    found = _THREE_DECIMALS.fullmatch(stored)
    return f"{found[1]}0{found[2]}" if found else stored


def _singular(unit: str) -> str:
    """Units compare without their plural ending: 1 item, 2 items."""
    word = unit.casefold()
    return (
        re.sub(r"(?:ies|es|en|s|e|n|y)$", "", word) if len(word) > 2 and word.isalpha() and not unit.isupper() else word
    )


class NumberReader(Reader):
    """A convention is a decimal mark. The other of "." and "," may then group digits, as may spaces and apostrophes."""

    ambiguity = Unfit(
        "could have a decimal mark or a thousands separator; "
        'set the source\'s locale, or the field\'s format (such as "1,234.56" or "1.234,56")'
    )

    def __init__(self, texts: Mapping[str, int], field: Field, locale: str | None, remembered: Format | None) -> None:
        super().__init__(texts, remembered)
        self.type, self.locale, self._stated = field.type, locale, field.format or ""
        self._written = [
            (written, count)
            for text, count in self.texts.items()
            if isinstance(written := take_apart(text, locale), Written)
        ]
        self._unit = self._settle_unit()
        self._negative = self._settle_side()

    def _settle_unit(self) -> str | None:
        units: Counter[str] = Counter()
        for written, count in self._written:
            units[written.unit] += count
        known = self.remembered.unit
        if known and any(_singular(unit) == _singular(known) for unit in units):
            return known
        if all(not written.digits.strip("0.,") for written, _ in self._written):
            return known  # zero is often written bare
        return next((unit for unit, _ in units.most_common() if unit), "")

    def _settle_side(self) -> str | None:
        """On a bill CR is negative, on a bank statement DR is. Beside unmarked amounts, the one mark in use is."""
        if stated := _SIDE.search(self._stated):
            return stated[1].upper()
        sides = {written.side for written, _ in self._written if written.digits.strip("0.,")}
        if self.remembered.negative is None and None in sides and len(sides) == 2:
            return next(filter(None, sides))
        return self.remembered.negative

    def conventions(self) -> list[str]:
        if marks := re.findall(r"[.,](?=[\d#])", self._stated):
            groups_only = re.search(r"(?:^|[^\d#.,])[1-9#]{1,3}([.,])[\d#]{3}(?:\1[\d#]{3})*(?![\d#.,])", self._stated)
            return [{".": ",", ",": "."}[marks[-1]] if groups_only else marks[-1]]
        return [".", ","]

    def expected(self) -> list[str]:
        marks = [self.remembered.decimal] if self.remembered.decimal else []
        if self.locale:
            marks.append("," if locale_of(self.locale).number_symbols["latn"]["decimal"] == "," else ".")
        return marks

    def is_negative(self, written: Written) -> bool:
        return written.negative or (written.side is not None and written.side == self._negative)

    def parse(self, text: str, convention: str) -> object:
        written = take_apart(text, self.locale)
        if isinstance(written, Unfit):
            return written
        if (parts := written.split(convention)) is None:
            return Unfit(f"isn't written like the column's other numbers, whose decimal mark is \"{convention}\"")
        if written.unit and written.unit != self._unit and _singular(written.unit) != _singular(self._unit or ""):
            return Unfit(
                "has another currency or unit than the rest of its column; "
                "read the unit as a field of its own, and drop it here with clean: {regex: ...}"
            )
        if written.side and self._negative is None:
            return Unfit('is marked CR or DR; say which is negative with the field\'s format, such as "1,234.56 DR"')
        whole, fraction = parts
        sign = "-" if self.is_negative(written) else ""
        if not whole.isdigit():
            whole = "".join(filter(str.isdigit, whole)) or "0"
        exponent = f"e{written.exponent}" if written.exponent else ""
        return self._typed(Decimal(f"{sign}{whole}.{fraction}{exponent}"))

    def _typed(self, number: Decimal) -> object:
        if self.type == "float":
            return float(number) if math.isfinite(float(number)) else Unfit("is too large for a float")
        numerator, denominator = number.as_integer_ratio()
        if self.type == "integer":
            if denominator != 1:
                return Unfit("is not a whole number; use type: decimal")
            return (
                numerator if -(2**63) <= numerator < 2**63 else Unfit("is too large for an integer; use type: string")
            )
        if 10**SCALE % denominator:
            return Unfit(f"has more than {SCALE} decimal places, and would be rounded; use type: float")
        if abs(numerator) >= denominator * 10 ** (PRECISION - SCALE):
            return Unfit("is too large for a decimal; use type: float or string")
        return number if number else Decimal(0)

    def format(self, convention: str | None) -> Format:
        shown = any("." in written.digits or "," in written.digits for written, _ in self._written)
        mark = convention if shown and convention else self.remembered.decimal
        return Format(decimal=mark, unit=self._unit, negative=self._negative)
