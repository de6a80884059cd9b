import io
from datetime import date

import openpyxl
import pytest

from driftkit.document import UnreadablePage, label_of, text
from driftkit.errors import LimitExceeded
from driftkit.spec import Selector

JSON = (
    '{"data": {"items": [{"no": "A", "ok": true, "x": true, "sum": {"net due": 0.10}}, {"no": "B", "tags": [1, 2]}]}}'
)
XML = '<r xmlns="urn:x"><c id="A"><sum cur="EUR">1.5</sum></c><c id="B"><tag>x</tag><tag>y</tag></c></r>'
CSV = "No,Net due,Note\nA,1.5,x\nB,2.5,\n"


def column(document, rows, field, kind="json", many=False):
    return document.records(rows and Selector(kind, rows)).column(Selector(kind, field), many).values


@pytest.mark.parametrize(
    ("body", "label", "kind"),
    [
        (JSON, "text/html", "json"),
        (XML, "application/atom+xml", "xml"),
        (CSV, "application/vnd.ms-excel", "csv"),
        ("<!DOCTYPE html><h1>Sign in", "application/json", "html"),
        ("<?xml version='1.0'?><html><p>", "application/xhtml+xml", "html"),
    ],
)
def test_the_body_outranks_its_label(load, body, label, kind):
    assert load(body, label).kind == kind


def test_json_is_read_without_building_a_tree(load):
    document = load(JSON)
    assert column(document, "data.items", 'sum."net due"') == ["0.10", None]
    assert column(document, "data.items[*]", "tags", many=True) == [[], ["1", "2"]]
    assert column(document, 'data.items[?sum."net due" < `1`]', "ok") == ["true"]
    assert "root" not in vars(document)


def test_json_numbers_keep_every_digit(load):
    document = load('[{"n": 12345678901234567.891}, {"n": 1E3}]')
    assert column(document, "[*]", "n") == ["12345678901234567.891", "1000"]
    assert document.values(Selector("json", "abs([1].n)")) == ["1000.0"]


@pytest.mark.parametrize(
    ("body", "label", "kind", "rows", "fields"),
    [
        (JSON, "application/json", "json", "data.items[*]", {"no": "no", "x": "x", 'sum."net due"': "net due"}),
        (XML, "text/xml", "xpath", "/r/c", {"@id": "@id", "sum/@cur": "@cur", "sum/text()": "text()"}),
        (CSV, "text/csv", "json", "[*]", {"No": "No", '"Net due"': "Net due"}),
        ('{"rows": [[1, 1], [3, 4]]}', "application/json", "json", "rows[*]", {"[1]": None}),
    ],
)
def test_the_tree_view_leads_back_to_the_same_selectors(load, body, label, kind, rows, fields):
    document = load(body, label)
    first, _ = document.select(Selector(kind, rows))
    assert document.rows_selector_for(first) == Selector(kind, rows)
    for field, words in fields.items():
        [node] = document.select(Selector(kind, field), first)
        assert document.selector_for(node, first) == Selector(kind, field)
        assert document.values(Selector(kind, field), first) == [text(node)]
        assert words is None or label_of(node) == words


@pytest.mark.parametrize(
    ("markup", "css"),
    [
        ('<script id=s type="application/json">{"a": "<b>"}</script>', "#s"),
        ('<script>var e = []; window.state = {"a": "<b>"}; go()</script>', "script"),
        ("<div data-page='{&quot;a&quot;: &quot;<b>&quot;}'>", "div::attr(data-page)"),
    ],
)
def test_json_is_found_inside_a_page(load, markup, css):
    assert column(load(markup, embedded=css), None, "a") == ["<b>"]


def test_json_lines_are_a_list(load):
    assert column(load('{"a": 1}\r\n{"a": 2}\r\n'), "[*]", "a") == ["1", "2"]


def test_broken_and_deep_json_are_refused(load):
    with pytest.raises(UnreadablePage, match="line 1 column 8"):
        load('{"a": 1', "application/json")
    with pytest.raises(LimitExceeded):
        load("[" * 100_000, "application/json")


def test_xml_takes_css_too_and_its_declared_encoding(load):
    document = load(
        "<?xml version='1.0' encoding='ISO-8859-1'?><r><Row><Name>Zoë</Name></Row></r>".encode("latin-1"), ""
    )
    assert column(document, "Row", "Name", "css") == ["Zoë"]


def test_xml_entities_are_never_expanded(load, tmp_path):
    (tmp_path / "private").write_text("private")
    with pytest.raises(UnreadablePage, match="entities"):
        load(f'<!DOCTYPE r [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]><r>&e;</r>', "text/xml")


@pytest.mark.parametrize(
    "body",
    [
        CSV.replace(",", ";").encode("utf-8-sig"),
        CSV.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CSV.replace("Net due", "NET DUE"),
        CSV.replace("A,", "--,--,--\nA,"),
        "sep=|\n" + CSV.replace(",", "|"),
        "Claims, March\nPrinted:,2026-03-01\n\n" + CSV + "\nEnd of report\n",
        "Claims,,\n,,\n" + CSV.replace("B,", ",,\nNo,Net due,Note\nB,"),
        CSV.replace(",", ", ").replace("A", '="A"'),
    ],
)
def test_csv_as_people_save_it_reads_like_a_clean_one(load, body):
    document = load(body, "text/csv")
    assert (column(document, None, "No"), column(document, "[*]", '"Net due"')) == (["A", "B"], ["1.5", "2.5"])


def test_decimal_commas_are_not_taken_for_the_delimiter(load):
    assert column(load("a;b\n1,5;2,5\n3,5;4,5\n", "text/csv"), None, "b") == ["2,5", "4,5"]


@pytest.mark.parametrize(("line", "message"), [("C,1,234.5,x", "row 4: 4 values under 3"), ('C,"1,x\nD,2,y', "quote")])
def test_a_line_that_would_shift_or_swallow_values_is_refused(load, line, message):
    with pytest.raises(UnreadablePage, match=message):
        load(CSV + line, "text/csv")


def test_xlsx_cells_read_as_the_sheet_shows_them(load):
    book = openpyxl.Workbook()
    for line in (["Report"], [], ["No", "On", "Sum", "Share"], [7, date(2026, 3, 4), 0.1 + 0.2, 0.125]):
        book.active.append(line)
    book.active["A4"].number_format, book.active["D4"].number_format = "00000", "0.0%"
    other = book.create_sheet("Old claims")
    other.append(["No"])
    other.append(["Z"])
    book.save(file := io.BytesIO())
    document = load(file.getvalue(), "application/octet-stream")
    values = [column(document, "[*]", name) for name in ("No", "On", "Sum", "Share")]
    assert values == [["00007"], ["2026-03-04"], ["0.3"], ["12.5%"]]
    assert column(document, '"Old claims"[*]', "No") == ["Z"]
    with pytest.raises(UnreadablePage, match="XLSX"):
        load(file.getvalue()[:200])
