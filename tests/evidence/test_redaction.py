import io
import json
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from driftkit.document import text
from driftkit.evidence.diff import MAX_WORDS, dom_diff
from driftkit.evidence.masks import StandIns, mask, without_tokens
from driftkit.evidence.policy import MAX_ROWS
from driftkit.extract import readings
from driftkit.heal import Heal
from driftkit.pipeline.evidence import typed_rows
from driftkit.spec import Field, Selector

PEOPLE = [("C1", "Ann Quill", "12.50", "Zebu"), ("C2", "Bo Marsh", "7.25", "Yak"), ("C3", "Ann Quill", "1.75", "Emu")]
LIST = {
    "rows": {"css": "#list tbody tr"},
    "fields": {
        "no": {"css": ".no"},
        "who": {"css": ".who", "sensitive": True},
        "paid": {"css": ".paid", "type": "decimal"},
    },
}


def listing(people=PEOPLE, extra=""):
    rows = "".join(
        f'<tr><td class="no">{no}<td class="who">{who}<td class="paid">{paid}<td>{pet}' for no, who, paid, pet in people
    )
    return f"<table id=list><thead><tr><th>Claim<th>Name<th>Paid<th>Pet</thead><tbody>{rows}</table>{extra}"


def rows_of(table, snapshot):
    return typed_rows(snapshot.document(), table, snapshot.selectors, {}, None).select(list(table.fields)).to_pydict()


def assert_people_redacted(table, snapshot):
    rows, shown = rows_of(table, snapshot), text(snapshot.document().root)
    assert rows["no"] == ["C1", "C2", "C3"]
    assert rows["paid"] == [Decimal("12.5"), Decimal("7.25"), Decimal("1.75")]
    assert rows["who"][0] == rows["who"][2] != rows["who"][1]
    assert mask(rows["who"][0]) == "Xxx Xxxxx" != rows["who"][0]
    assert "pet" in shown.lower()
    assert not [word for word in ("Quill", "Marsh", "Zebu", "Yak") if word in shown + snapshot.body]


def test_a_list_keeps_headers_and_declared_values_and_masks_other_columns(redact):
    table, snapshot = redact(listing(), LIST)
    assert_people_redacted(table, snapshot)
    assert "<td>Xxxx</td>" in snapshot.body


def test_stand_ins_depend_on_the_key(redact):
    first, again, other = (rows_of(*redact(listing(), LIST, key=key))["who"] for key in (b"a", b"a", b"b"))
    assert first == again != other


@pytest.mark.parametrize(
    "markup",
    [
        "<p>Okapi</p>",
        "<h1>Welcome, Okapi</h1>",
        "<!-- Okapi -->",
        "<template><p>Okapi</p></template>",
        "<noscript>Okapi</noscript>",
        '<iframe srcdoc="Okapi">Okapi</iframe>',
        "<svg><text>Okapi</text><title>Okapi</title><style>/* Okapi */</style></svg>",
        "<script>user = 'Okapi'</script>",
        '<script type="application/ld+json">{"name": "Okapi", "okapi@a.test": 1}</script>',
        '<script type="application/json">{Okapi</script>',
        "<style>a::after{content:'Okapi'} b{background:url(/Okapi.png)} /* Okapi */</style>",
        '<p style="background:url(Okapi)" onclick="go(\'Okapi\')" title="Okapi" data-user="Okapi">',
        '<a href="/Okapi?u=Okapi#Okapi"><img src="Okapi.png" srcset="Okapi.png 2x" alt="Okapi"></a>',
        '<input value="Okapi" placeholder="Okapi"><input type="hidden" value="Okapi">',
        "<label>Branch <select><option>Okapi</select></label><textarea>Okapi</textarea>",
        '<label><input type="checkbox"> Okapi</label><input type="radio" id="r"><label for="r">Okapi</label>',
        '<div id="user-okapi-20391" class="okapi7f3a9c1e">',
        '<div id="jo-okapi">Jo Okapi</div>',
        "<p><b>Jo Okapi:</b> hello</p>",
        "<dl><dt>Name<dd>Okapi</dl>",
        "<table><tr><th>Name<th>Age</tr><tr><th>Okapi<td>3</table>",
        "<table><tr><th colspan=2>Account of Okapi<tr><th>Name<th>Age<tr><td>a<td>b</table>",
        "<p>Jo <okapi@a.test></p>",
        "<xmp>Okapi</xmp>",
    ],
)
def test_undeclared_text_is_masked_wherever_it_stands(redact, markup):
    table, snapshot = redact(listing(extra=markup), LIST)
    assert "okapi" not in snapshot.model_dump_json().lower()
    assert rows_of(table, snapshot)["no"] == ["C1", "C2", "C3"]


def test_a_sensitive_value_is_replaced_inside_whatever_else_is_kept(redact):
    body = """<h1>Ann Quill</h1><p class="ann-quill">Called ANN QUILL today</p><a href="/p/Ann%20Quill">x</a>
        <dl><dt>Notes on Ann Quill</dt></dl>"""
    fields = {"who": {"css": "h1", "sensitive": True}, "note": {"css": "p"}, "link": {"css": "a::attr(href)"}}
    table, snapshot = redact(body, {"fields": fields}, url="https://a.test/people/ann-quill")
    rows = rows_of(table, snapshot)
    assert "quill" not in snapshot.model_dump_json().lower()
    assert rows["note"] == [f"Called {rows['who'][0].upper()} today"]


def test_only_the_part_that_a_clean_up_cuts_out_is_kept(redact):
    fields = {
        "no": {"css": "p", "clean": {"regex": r"Ref (\w+)"}},
        "age": {"css": "b", "clean": {"split": ",", "take": -1}},
    }
    table, snapshot = redact("<p>Jo Okapi, Ref C17</p><b>Okapi, 41</b>", {"fields": fields})
    assert "Okapi" not in snapshot.body
    assert rows_of(table, snapshot) == {"no": ["C17"], "age": ["41"]}


def test_attributes_controls_and_what_selectors_look_for_still_read(redact):
    body = """<p data-kind="total 2024">5</p><div><span>Filed on</span><time datetime="2026-03-04">Okapi</time></div>
        <input id="a" value="north"><input id="b" type="checkbox" checked>
        <select><option>Okapi<option selected>Red</select>
        <ul><li><b>Sm</b>ith<li>Jones<i hidden>Okapi</i></ul>"""
    fields = {
        "total": {"css": "[data-kind='total 2024']"},
        "on": {"xpath": "//span[.='Filed on']/following-sibling::time/@datetime", "type": "date"},
        "area": {"css": "#a"},
        "open": {"css": "#b", "type": "boolean"},
        "colour": {"css": "select"},
        "names": {"css": "li", "many": True},
    }
    table, snapshot = redact(body, {"fields": fields})
    assert "Okapi" not in snapshot.body
    assert [values[0] for values in rows_of(table, snapshot).values()] == [
        *("5", date(2026, 3, 4), "north", True, "Red", ["Smith", "Jones"])
    ]


def test_a_value_that_reads_like_a_header_is_still_masked(redact):
    spec = {**LIST, "fields": {**LIST["fields"], "paid": {"css": ".paid", "label": "Paid"}}}
    _, snapshot = redact(listing([(no, who, paid, "Paid") for no, who, paid, _ in PEOPLE]), spec)
    assert snapshot.body.count(">Paid<") == 1


def test_a_field_that_may_have_moved_onto_a_lost_sensitive_one_gets_stand_ins(redact):
    spec = {"rows": LIST["rows"], "fields": {"who": {"css": ".gone", "sensitive": True}, "pet": {"css": ".who"}}}
    heal = Heal(id="h", target="pet", cause="", old=None, new=Selector("css", ".who"), rung="semantic", confidence=1)
    _, snapshot = redact(listing(), spec, heals=[heal], unresolved=["who"])
    assert "Quill" not in snapshot.body


def test_inputs_and_addresses_lose_what_is_secret(redact):
    spec = {"fields": {"no": {"css": "p"}, "member": {"input": "member", "sensitive": True}}}
    url = "https://jo:okapi@a.test/m/M48213?page=2&access_token=okapi"
    _, snapshot = redact("<p>C1</p>", spec, url=url, inputs={"member": "M48213", "other": "okapi"})
    assert snapshot.url == f"https://a.test/m/{snapshot.inputs['member']}?page=2&access_token=xxxxx"
    assert "48213" not in snapshot.url
    assert list(snapshot.inputs) == ["member"]


def test_session_ids_in_paths_are_masked():
    assert without_tokens("/(S(ab12))/a;jsessionid=F00?id=7") == "/(S(xx99))/a;jsessionid=X99?id=7"


def test_the_diff_of_a_long_page_is_of_the_part_around_the_target(redact):
    def page(name):
        filler = "<p>text</p>" * MAX_WORDS
        return redact(f"{filler}<b class={name}>C1</b>{filler}", {"fields": {"no": {"css": f".{name}"}}})[1]

    changes = [(each.kind, each.text) for each in dom_diff(page("old"), page("new"), "no")]
    assert [each for each in changes if each[0] in ("added", "removed")] == [("removed", " .old"), ("added", " .new")]


def test_a_long_list_is_cut_short(redact):
    table, snapshot = redact(listing([(f"C{n}", f"Name {n}", "1.00", "Yak") for n in range(400)]), LIST)
    assert rows_of(table, snapshot)["no"] == [f"C{n}" for n in range(MAX_ROWS)]


@pytest.mark.parametrize(
    ("head", "item", "joint", "tail", "spec"),
    [
        ("[", '{{"no": "C{}"}}', ",", "]", {"rows": {"json": "[*]"}, "fields": {"no": {"json": "no"}}}),
        ("no\n", "C{}", "\n", "", {"format": "csv", "fields": {"no": {"json": "no"}}}),
        (
            "<a>",
            "<c><no>C{}</no></c>",
            "",
            "</a>",
            {"format": "xml", "rows": {"xpath": "c"}, "fields": {"no": {"xpath": "no"}}},
        ),
    ],
)
def test_a_long_file_is_cut_short(redact, head, item, joint, tail, spec):
    table, snapshot = redact(head + joint.join(map(item.format, range(400))) + tail, spec, "text/plain")
    assert rows_of(table, snapshot)["no"] == [f"C{n}" for n in range(MAX_ROWS)]


def fields_by(kind, no, who, paid):
    return {"no": {kind: no}, "who": {kind: who, "sensitive": True}, "paid": {kind: paid, "type": "decimal"}}


@pytest.mark.parametrize("embedded", [False, True])
def test_json_keeps_its_keys_and_declared_values(redact, embedded):
    items = [
        {"no": no, "by": {"name": who}, "paid": float(paid), "pet": pet, "pin": 4711} for no, who, paid, pet in PEOPLE
    ]
    owners = {name: {"age": 3} for name in ("Zebu", "Yak", "Emu")}
    body = json.dumps({"items": items, "owners": owners, "echo": "Bo Marsh"})
    spec = {"rows": {"json": "items[*]"}, "fields": fields_by("json", "no", "by.name", "paid")}
    if embedded:
        table, snapshot = redact(f"<html><p>Zebu</p><script id=d>{body}</script>", {**spec, "embedded": "#d"})
    else:
        table, snapshot = redact(body, spec, "application/json")
    assert_people_redacted(table, snapshot)
    assert json.loads(snapshot.body)["items"][0]["pin"] == 9999


def test_xml_keeps_its_names_and_declared_values(redact):
    claims = "".join(
        f'<c no="{no}" vet="{pet}"><who>{who}</who><paid unit="Yak">{paid}</paid><pet>{pet}</pet>{pet}</c>'
        for no, who, paid, pet in PEOPLE
    )
    spec = {"rows": {"xpath": "//c"}, "fields": fields_by("xpath", "@no", "who", "paid")}
    assert_people_redacted(*redact(f'<all xmlns="urn:Zebu"><!-- Yak -->{claims}</all>', spec, "application/xml"))


def test_csv_keeps_its_header_and_declared_columns(redact):
    body = "Report for Zebu\n\nClaim No;Name;Paid;Pet\n" + "".join(";".join(row) + "\n" for row in PEOPLE)
    spec = {"format": "csv", "fields": fields_by("json", '"Claim No"', "Name", "Paid")}
    assert_people_redacted(*redact(body, spec, "text/csv"))


def test_a_workbook_keeps_its_header_and_declared_columns(redact):
    book = Workbook()
    book.properties.creator = "Zebu"
    for row in [("No", "Name", "Paid", "Pet"), *((no, who, float(paid), pet) for no, who, paid, pet in PEOPLE)]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    spec = {"format": "xlsx", "fields": fields_by("json", "No", "Name", "Paid")}
    assert_people_redacted(*redact(file.getvalue(), spec, "application/octet-stream"))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.datetimes().filter(lambda moment: 1900 < moment.year < 2100),
    st.sampled_from(["%Y-%m-%d", "%m/%d/%Y", "%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%Y-%m-%dT%H:%M:%S+05:30"]),
    st.binary(max_size=4),
)
def test_a_stand_in_for_a_date_is_a_date(moment, pattern, key):
    field = Field(css="p", type="timestamp" if "T" in pattern else "date")
    assert readings([StandIns(key, "en_US").value(moment.strftime(pattern), field)], field, "en_US")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10**9), st.sampled_from(["${:,.2f}", "{:.2f} USD", "({:,.2f})"]), st.binary(max_size=4))
def test_a_stand_in_for_an_amount_is_an_amount_of_the_same_shape(cents, pattern, key):
    field, amount = Field(css="p", type="decimal"), pattern.format(cents / 100)
    stand_in = StandIns(key).value(amount, field)
    assert mask(stand_in) == mask(amount)
    assert readings([stand_in], field, "en_US")
