"""The cells of CSV and XLSX files, and the table among their titles, notes and blank lines."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from datetime import date, datetime, time
from itertools import islice
from typing import Any

from driftkit.document import limits
from driftkit.document.base import Number
from driftkit.document.json_data import number_text
from driftkit.document.page import UnreadablePage
from driftkit.document.visible import collapse
from driftkit.errors import DriftkitError, LimitExceeded

MAX_CELLS = 20_000_000  # about 2 GB as Python strings
MAX_UNPACKED = 500 * 2**20
_SAMPLE_LINES = 200  # the header and the delimiter are looked for in these
_DELIMITERS = ("\t", ";", ",", "|")  # on a tie, the one least likely to stand inside values
_STATED_DELIMITER = re.compile(r'"?sep=(.)"?[,;]*\r?\n', re.I)
_NUMERIC = re.compile(r"\W*\d[\d\W]*")
_FORMULA_TEXT = re.compile(r'="([^"]*)"')  # how exports keep a spreadsheet from dropping leading zeros

Lines = list[list[str]]


def _check_cells(url: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise LimitExceeded(f"{url} has more than {MAX_CELLS:,} cells, which is the limit. Ask for smaller files.")


def _usual_width(lines: Lines) -> tuple[int, int]:
    """How many lines have the width that holds the most cells, and that width."""
    widths = Counter(len(line) for line in lines if any(line))
    return max(((n, width) for width, n in widths.items() if width > 1), key=lambda nw: nw[0] * nw[1], default=(0, 1))


def csv_lines(text: str, url: str) -> Lines:
    def reader(delimiter: str, source: str, strict: bool) -> Any:
        return csv.reader(io.StringIO(source, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)

    def regularity(delimiter: str) -> int:
        sample = list(islice(reader(delimiter, text[: csv.field_size_limit()], False), _SAMPLE_LINES))
        return _usual_width(sample)[0]

    stated = _STATED_DELIMITER.match(text)
    text = text[stated.end() if stated else 0 :].rstrip("\x1a")
    delimiter = stated[1] if stated and stated[1] in _DELIMITERS else max(_DELIMITERS, key=regularity)
    _check_cells(url, text.count(delimiter) + text.count("\n"))
    # Spaces after a closing quote are harmless; a quote left open would swallow the lines after it.
    lines = reader(delimiter, re.sub(rf'(?<=[^\s{re.escape(delimiter)}]") +(?=\r?\n|\Z)', "", text), True)
    try:
        return [[_unquoted(cell.strip()) for cell in line] for line in lines]
    except csv.Error as error:
        raise UnreadablePage(
            f"{url}, line {lines.line_num}: not valid CSV ({error}). Look for a stray quote."
        ) from None


def _unquoted(cell: str) -> str:
    return found[1] if cell[:1] == "=" and (found := _FORMULA_TEXT.fullmatch(cell)) else cell


def xlsx_sheets(body: bytes, url: str) -> dict[str, Lines]:
    """The visible sheets, with formulas as their last results."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
                raise LimitExceeded(f"{url} unpacks to more than {MAX_UNPACKED >> 20} MB, which is the limit.")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which aren't read
            book = load_workbook(io.BytesIO(body), read_only=True, data_only=True, keep_links=False)
            return {
                sheet.title: _sheet_lines(sheet, url) for sheet in book.worksheets if sheet.sheet_state == "visible"
            }
    except DriftkitError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise UnreadablePage(
            f"{url} isn't a readable XLSX workbook ({type(error).__name__}). Try its CSV download."
        ) from error


def _sheet_lines(sheet: Any, url: str) -> Lines:
    sheet.reset_dimensions()  # exporters often state them wrongly
    lines, cells = [], 0
    for row in sheet.iter_rows():
        _check_cells(url, cells := cells + len(row) + 1)
        lines.append([_cell_text(cell) for cell in row])
    width = max(map(len, lines), default=0)
    _check_cells(url, width * len(lines))
    return [line + [""] * (width - len(line)) for line in lines]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        shown = cell.number_format or ""
        if "%" in re.sub(r'".*?"|\\.', "", shown):
            return Number(number_text(f"{value * 100:.15g}") + "%")
        if isinstance(value, int):
            return Number(str(value).zfill(len(shown) if not shown.strip("0") else 0))
        return number_text(f"{value:.15g}")  # a spreadsheet's own precision: 0.1 + 0.2 is 0.3
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return value.isoformat() if isinstance(value, date | time) else "" if value is None else str(value).strip()


def table_in(lines: Lines, url: str) -> tuple[list[str], list[dict[str, str]]]:
    """The column names and the records, without titles above, notes below, blank lines and repeated headers."""
    start = _header_line(lines)
    if start is None:
        return [], []
    header = lines[start]
    names = _names(header)
    end = len(lines)
    for place in range(len(lines) - 1, start, -1) if len(names) > 2 else ():
        if not any(lines[place]):
            end = place
        elif any(lines[place][1:]):
            break
    records = []
    for number, line in enumerate(lines[start + 1 : end], start + 2):
        if any(line[len(names) :]):
            raise UnreadablePage(
                f"{url}, row {number}: {len(line)} values under {len(names)} column names. "
                "A value that holds the delimiter must be in quotes."
            )
        if any(cell.strip("-=") for cell in line) and line != header:
            records.append(dict(zip(names, line, strict=False)))
    limits.check_count(url, len(records))
    return names, records


def _header_line(lines: Lines) -> int | None:
    """The first line that is about as full as the table's fullest."""
    filled = list(islice(((place, line) for place, line in enumerate(lines) if any(line)), _SAMPLE_LINES))
    if not filled:
        return None
    count, width = _usual_width([line for _, line in filled])
    if 2 * count < len(filled) and width == 2:  # one column, with a delimiter in the odd value
        return filled[0][0]
    counts = [(place, line, sum(map(bool, line))) for place, line in filled]
    fullest = max(min(count, width) for _, _, count in counts)
    full = [
        (place, line)
        for place, line, count in counts
        if count >= fullest - (fullest > 3 or not line[0]) * (1 + fullest // 8)
    ]
    for place, line in full:
        if line[0].startswith("# ") or any(cell.endswith(":") for cell in line[:1]):
            continue
        # A line of values can't be the header, so an earlier, emptier line is.
        if 2 * sum(bool(_NUMERIC.fullmatch(cell)) for cell in line) >= len(line):
            earlier = [at for at, _, count in counts if at < place and 2 * count > fullest]
            return earlier[-1] if earlier else place
        return place
    return full[0][0]


def _names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for number, cell in enumerate(header, 1):
        name = stem = collapse(cell) or f"column {number}"
        while name in names:
            seen[stem] += 1
            name = f"{stem} {seen[stem] + 1}"
        names[name] = None
    return list(names)
