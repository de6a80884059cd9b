import random
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from driftkit.document import Page, parse
from driftkit.extract import Selectors, convert, read
from driftkit.spec import table_from


def page_text(body, rows, inputs=None, **fields):
    fields = {name: {"css": field} if isinstance(field, str) else field for name, field in fields.items()}
    mapping = {"fields": {name: {"describe": name, **field} for name, field in fields.items()}}
    table = table_from(mapping | ({"rows": {"describe": "a row", "css": rows}} if rows else {}))
    body = body.encode() if isinstance(body, str) else body
    page = Page("https://portal.example/a/b", body, "text/html", datetime(2026, 1, 1, tzinfo=UTC), inputs=inputs or {})
    return read(parse(page), table, Selectors.declared(table))


def rows_of(*arguments, **fields):
    return list(zip(*page_text(*arguments, **fields).columns.values(), strict=True))


def test_a_missing_and_a_doubled_cell_do_not_shift_the_column():
    assert rows_of("<li><b>1</b><i>a</i><i>b</i><li><b>2</b>", "li", n="b", v="i") == [("1", "a"), ("2", None)]


def test_the_fast_path_agrees_with_how_random_rows_were_built():
    cells = [
        ("<i>x</i>", "x"), ("", None), ("<i></i>", None), ("<p><i> x\n y </i></p>", "x y"), ("<i>x</i><i>y</i>", "x"),
        ("<i>x<br>y</i>", "x y"), ("<i>x<u hidden>0</u></i>", "x"), ("<i hidden>0</i><i>x</i>", "x"),
        ("<i>x<u>y</u> <u>z</u></i>", "xy z"), ("<i><script>0</script></i>", None), ("<i>é&nbsp;</i>", "é"),
        ("<i><input value=x></i>", "x"), ("<i> <u>x</u> </i>", "x"), ("<i style='color:red'>x</i>", "x"),
    ]  # fmt: skip
    chance = random.Random(1)
    for _ in range(500):
        chosen = chance.choices(chance.sample(cells, 2), k=chance.randint(1, 4))
        markup = "<i>outside</i><ul>" + "".join(f"<li><b>n</b>{cell}</li>" for cell, _ in chosen)
        assert page_text(markup, "li", n="b", v="i").columns["v"] == [value for _, value in chosen], markup


def test_a_row_is_not_its_own_second_child():
    markup = "<div class=r><div>a</div><div>b</div></div><div class=r><div>c</div></div>"
    assert rows_of(markup, ".r", a="div", b="div:nth-child(2)") == [("a", "b"), ("c", None)]


def test_a_row_can_be_its_own_field_and_links_follow_base():
    fields = {"name": "a", "link": {"css": "::attr(href)", "type": "url"}}
    assert rows_of("<base href=/x/><a href=1>One</a>", "a", **fields) == [("One", "https://portal.example/x/1")]


def test_nested_rows_and_tables_keep_their_own_cells():
    assert rows_of("<ul><li><b>1</b><ul><li><b>2</b><i>x</i></ul></ul>", "li", n="b", v="i") == [
        ("1", None),
        ("2", "x"),
    ]
    markup = "<table id=t><tr><td><table><tr><td>p<td>q</table><td>b</table>"
    assert rows_of(markup, "#t > tbody > tr", v="td:nth-child(2)") == [("b",)]


def test_spanning_cells_do_not_shift_columns():
    markup = "<table><tr><td rowspan=2 class=g>N<td>a<td><b>1</b><tr><td>b<td><b>2</b><tr><td colspan=2>S<td><b>3</b>"
    fields = {"g": "td:nth-child(1)", "named": ".g", "n": "td:nth-of-type(2)", "v": "td:nth-child(3) b"}
    assert rows_of(markup, "tr", **fields) == [("N", "N", "a", "1"), ("N", "N", "b", "2"), ("S", None, None, "3")]


def test_headers_blank_hidden_and_banner_rows_are_no_records():
    markup = (
        "<table><tr><th>No<th>Sum<tr><td>1<td>a<tr><td>No<td>Sum<tr><td>&nbsp;<td><tr hidden><td>9<td>z"
        "<tr><td colspan=2>March<tr><th>No<th>Sum<tr><th>2<td>b"
    )
    assert rows_of(markup, "tr", n=":nth-child(1)", v=":nth-child(2)") == [("1", "a"), ("2", "b")]


def test_a_row_with_text_that_no_field_reads_is_kept():
    assert rows_of("<li><b>1</b><li>other", "li", n="b") == [("1",), (None,)]


def test_a_record_may_run_over_sibling_rows_but_not_into_the_next():
    markup = "<table><tr class=r><td>1<tr class=r><td class=x>2<tr><td class=x>note<tr><td class=y>more"
    fields = {"n": "> td", "x": "+ tr td.x", "y": ":scope ~ tr .y"}
    assert rows_of(markup, ".r", **fields) == [("1", None, None), ("2", "note", "more")]


@pytest.mark.parametrize("rows", [".body [role=row]", "[role=row]"])
def test_a_row_split_among_panes_is_one_record(rows):
    def pane(name, *cells):
        lines = (f"<p role=row aria-rowindex={n}><i class={name}-cell>{cell}</i></p>" for n, cell in cells)
        return f"<div class={name}>{''.join(lines)}</div>"

    markup = f"<div role=grid>{pane('pin', (2, 'B'), (1, 'A'))}{pane('body', (1, 'a'), (2, 'b'))}</div>"
    assert sorted(rows_of(markup, rows, n=".pin-cell", v=".body-cell")) == [("A", "a"), ("B", "b")]


def test_page_and_input_fields_repeat_on_each_row():
    fields = {
        "title": {"css": "h1", "page": True},
        "day": {"input": "window.start"},
        "v": {"xpath": "./b", "many": True},
    }
    rows = rows_of("<h1>T</h1><ul><li><b>1</b><b>2</b><li></ul>", "li", inputs={"window.start": "D"}, **fields)
    assert rows == [("T", "D", ["1", "2"])]


def test_a_style_sheet_hides_parts_of_rows_but_only_folds_a_single_record():
    markup = "<style>.off{display:none}</style><li><b>1</b><i class=off>Sale</i><u hidden>x</u>"
    assert rows_of(markup, "li", n="b", v="i", u="u") == [("1", None, None)]
    assert rows_of(markup, None, n="b", v="i", u="u") == [("1", "Sale", None)]


def test_a_picture_in_place_of_text_is_reported():
    text = page_text("<li><i><img src=a></i><li><i><img src=b>2</i><li><i><canvas></canvas></i>", "li", v="i")
    assert (text.columns, text.pictures) == ({"v": [None, "2", None]}, {"v": 2})


def test_an_undeclared_encoding_is_found_as_a_browser_finds_it():
    assert rows_of("<b>Zoë Müller</b>".encode("cp1252"), None, v="b") == [("Zoë Müller",)]


def test_no_locale_applies_to_a_json_number():
    fields = {name: {"describe": name, "json": name, "type": "decimal"} for name in ("stored", "written")}
    table = table_from({"fields": fields}, locale="de_DE")
    page = Page("https://portal.example/", b'{"stored": 1.234, "written": "1.234"}', "", datetime.now(UTC))
    raw = pa.table(read(parse(page), table, Selectors.declared(table)).columns)
    assert convert(raw, table, {}).rows.to_pylist() == [{"stored": Decimal("1.234"), "written": 1234}]
