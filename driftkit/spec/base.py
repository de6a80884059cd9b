"""The base of every YAML model, and the small value types that they share."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer, WithJsonSchema

_UNITS = {"w": 604_800_000, "d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_PART = r"(\d{1,6}(?:\.\d+)?) ?(ms|w|weeks?|d|days?|h|hours?|m|mins?|minutes?|s|secs?|seconds?)(?![a-z]) ?"


class Model(BaseModel):
    """A frozen mapping with known keys. An attribute's docstring is its key's documentation."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        validate_by_name=True,
        serialize_by_alias=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,
    )


class Invalid(ValueError):
    """Raised by a model's validator to blame one of its keys. What follows `; ` in a message is its hint."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path


def parse_duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    text = str(value).strip()
    if text != "0" and not re.fullmatch(f"(?:{_PART}){{1,6}}", text):
        raise ValueError(f"{text} is not a duration; write it like 500ms, 30s, 15m, 26h, 3d or 2w")
    parts = re.findall(_PART, text)
    return timedelta(milliseconds=sum(float(n) * _UNITS[unit if unit == "ms" else unit[0]] for n, unit in parts))


def format_duration(duration: timedelta) -> str:
    """In the largest unit, up to days, that divides it."""
    total = round(duration.total_seconds() * 1000)
    unit = next(unit for unit, size in _UNITS.items() if unit != "w" and total % size == 0)
    return f"{total // _UNITS[unit]}{unit}"


def _share(value: object) -> float:
    text = str(value).strip()
    if re.fullmatch(r"\d+(\.\d+)?\s*%", text) and float(text[:-1]) <= 100:
        return float(text[:-1]) / 100
    # A bare 1 or 5 could be a count of rows, a percentage or the whole.
    if re.fullmatch(r"0(\.\d+)?", text):
        return float(text)
    raise ValueError(f"{text} is not a share; write a percentage from 0% to 100%, such as 30%")


def format_share(share: float) -> str:
    return f"{share * 100:.10f}".rstrip("0").rstrip(".") + "%"


def _listed(value: object) -> object:
    return (value,) if isinstance(value, str) else value


_TEXT = {"type": "string"}
Duration = Annotated[
    timedelta,
    BeforeValidator(parse_duration),
    PlainSerializer(format_duration, when_used="json"),
    WithJsonSchema({"type": ["string", "integer"]}),
]
Share = Annotated[
    float,
    BeforeValidator(_share),
    PlainSerializer(format_share),
    WithJsonSchema({"type": ["string", "number"]}),
]
# One word stands for a list of one.
Words = Annotated[
    tuple[str, ...], BeforeValidator(_listed), WithJsonSchema({"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]})
]
