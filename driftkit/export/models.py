"""The tables as Pydantic models, in Python source."""

import keyword
import re
from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from driftkit.spec import Table

_TYPES = {
    "string": "str",
    "url": "str",
    "integer": "int",
    "decimal": "decimal.Decimal",
    "float": "float",
    "boolean": "bool",
    "date": "datetime.date",
    "timestamp": "datetime.datetime",
}
_HEAD = '''\
"""One model a table, written by `driftkit export pydantic`."""

import datetime
import decimal

import pydantic
'''
# An attribute with one of these names would hide what later lines need.
_TAKEN = {"datetime", "decimal", "pydantic", "str", "int", "float", "bool", "list", *dir(BaseModel), *keyword.kwlist}


def pydantic_models(tables: Sequence[Table]) -> str:
    classes = set(_TAKEN)
    return "\n\n".join([_HEAD, *("\n".join(_model(table, classes)) + "\n" for table in tables)])


def _model(table: Table, classes: set[str]) -> Iterator[str]:
    yield f"class {_name(re.sub(r'[^A-Za-z0-9]', '', table.id.title()), 'Table', classes)}(pydantic.BaseModel):"
    yield f"    {table.description or table.id!r}\n"
    attributes = set(_TAKEN)
    for name, spec in table.fields.items():
        kind = f"list[{_TYPES[spec.type]}]" if spec.many else _TYPES[spec.type]
        attribute = _name(re.sub(r"\W", "_", name), "field_", attributes)
        arguments = [
            *(["default=None"] if spec.nullable else []),
            *([f"alias={name!r}"] if attribute != name else []),
            *([f"description={spec.describe!r}"] if spec.describe else []),
            *(["repr=False"] if spec.sensitive else []),
        ]
        yield f"    {attribute}: {kind}{' | None' if spec.nullable else ''} = pydantic.Field({', '.join(arguments)})"


def _name(wanted: str, prefix: str, taken: set[str]) -> str:
    name = wanted if wanted.isidentifier() and not wanted.startswith("_") else prefix + wanted
    while name in taken:
        name += "_"
    taken.add(name)
    return name
