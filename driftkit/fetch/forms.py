"""Filling in and submitting a form as a browser would (HTML, 4.10.21), without running scripts."""

import re
from collections.abc import Iterator
from urllib.parse import urlencode, urlsplit

from urllib3 import encode_multipart_formdata
from w3lib.encoding import html_to_unicode

from driftkit.document import Node, lineage
from driftkit.errors import OutOfScope
from driftkit.fetch.engine import Element
from driftkit.fetch.errors import StepFailed
from driftkit.fetch.links import absolute
from driftkit.fetch.request import FORM, Request

_CONTROLS = "input, select, textarea, button"
_BUTTONS = ("submit", "image", "button", "reset")
_TOGGLES = ("checkbox", "radio")
# Server-side form toolkits write their links as a call that sets two hidden inputs and submits the form.
_POSTBACK = re.compile(r"""__doPostBack\(\s*['"]([^'"]*)['"]\s*,\s*['"]([^'"]*)['"]""")


def kind(node: Node) -> str:
    """A control's type, with the defaults that HTML gives it."""
    if node.tag in ("input", "button"):
        return (node.attributes.get("type") or ("text" if node.tag == "input" else "submit")).lower()
    return node.tag or ""


def option_of(element: Element, wanted: str) -> Node:
    """The option with this value, or else this text."""
    options = element.node.css("option")
    matches = [option for option in options if _option_value(option) == wanted] or [
        option for option in options if _option_text(option).casefold() == wanted.casefold()
    ]
    if not matches:
        choices = ", ".join(_option_text(option) for option in options[:12]) or "none; is it a <select>?"
        raise StepFailed(f"{element.document.url} has no option {wanted!r} in that list. Its options: {choices}")
    return matches[0]


def submitter(element: Element) -> Node:
    for node in lineage(element.node):
        if kind(node) in ("submit", "image") or _postback(node):
            return node
    raise StepFailed(
        f"{element.document.url}: that <{element.node.tag}> is neither a link nor a form's submit button, "
        "so it needs a script. Set engine: browser."
    )


def default_button(element: Element) -> Node | None:
    controls = _controls(element, _form_of(element))
    return next((node for node in controls if kind(node) in ("submit", "image")), None)


class Entries:
    """What was typed, chosen and ticked on one page. Its controls must come from one parse of that page."""

    def __init__(self) -> None:
        self._values: dict[int, list[str]] = {}

    def fill(self, element: Element, value: str) -> None:
        node = element.node
        if node.tag not in ("input", "textarea") or kind(node) in (*_BUTTONS, *_TOGGLES):
            raise StepFailed(f"{element.document.url}: a {kind(node)} element can't be filled; use select or click.")
        self._set(element, [value])

    def select(self, element: Element, option: Node) -> None:
        earlier = self._values.get(element.node.mem_id, []) if "multiple" in element.node.attributes else []
        self._set(element, [*earlier, _option_value(option)])

    def toggle(self, element: Element) -> bool:
        """Click a checkbox, a radio button or the label of one. False if it is none of those."""
        node = _labelled(element)
        if kind(node) not in _TOGGLES:
            return False
        ticked = kind(node) == "radio" or not self._value(node)
        if kind(node) == "radio":
            for other in _controls(element, _form_of(element)):
                if other.attributes.get("name") == node.attributes.get("name"):
                    self._values[other.mem_id] = []
        self._set(Element(element.document, node), [_toggle_value(node)] if ticked else [])
        return True

    def submission(self, element: Element, button: Node | None) -> Request:
        document = element.document
        form = _form_of(element if button is None else Element(document, button))
        pairs = list(self._pairs(_controls(element, form), button))
        if button is not None and (call := _postback(button)):
            event = {"__EVENTTARGET": call[1], "__EVENTARGUMENT": call[2]}
            pairs = [*event.items(), *(pair for pair in pairs if pair[0] not in event)]
        if any(name == "_method" and value.upper() not in ("GET", "POST") for name, value in pairs):
            raise OutOfScope(f"the form on {document.url} stands for a PUT, PATCH or DELETE; driftkit only reads.")

        def setting(name: str) -> str:
            override = None if button is None else button.attributes.get(f"form{name}")
            return override or form.attributes.get(name) or ""

        page = document.page
        url = absolute(document.base_url if setting("action") else page.final_url or page.url, setting("action"))
        charset = html_to_unicode(page.content_type, page.body)[0]
        encoded = urlencode(pairs, encoding="utf-8" if "utf" in charset else charset, errors="xmlcharrefreplace")
        if setting("method").lower() != "post":
            return Request(urlsplit(url)._replace(query=encoded).geturl())
        if setting("enctype").lower() == "multipart/form-data":
            return Request(url, "POST", *encode_multipart_formdata(pairs))
        return Request(url, "POST", encoded.encode(), FORM)

    def _set(self, element: Element, values: list[str]) -> None:
        """A value that wouldn't be sent is an error: the results would silently be those of another search."""
        if not element.node.attributes.get("name") or _is_disabled(element.node):
            raise StepFailed(
                f"{element.document.url}: that <{element.node.tag}> has no name or is disabled, "
                "so only a script could send its value. Set engine: browser."
            )
        self._values[element.node.mem_id] = values

    def _pairs(self, controls: list[Node], button: Node | None) -> Iterator[tuple[str, str]]:
        if set(self._values) - {node.mem_id for node in controls}:
            raise StepFailed("the button that was clicked belongs to another form than the inputs that were filled.")
        for node in controls:
            name = node.attributes.get("name")
            if _is_disabled(node) or (kind(node) in _BUTTONS and (button is None or node.mem_id != button.mem_id)):
                continue
            if kind(node) == "image":
                yield from ((f"{name}.{axis}" if name else axis, "0") for axis in "xy")
            elif name:
                yield from ((name, value) for value in self._value(node))

    def _value(self, node: Node) -> list[str]:
        if node.mem_id in self._values:
            return self._values[node.mem_id]
        if kind(node) in _TOGGLES:
            return [_toggle_value(node)] if "checked" in node.attributes else []
        if node.tag == "select":
            chosen = node.css("option[selected]")
            if "multiple" not in node.attributes:
                chosen = chosen[-1:] or node.css("option:not([disabled])")[:1]
            return [_option_value(option) for option in chosen if "disabled" not in option.attributes]
        if node.tag == "textarea":
            return [node.text().replace("\n", "\r\n")]
        return [node.attributes.get("value") or ""]


def _form_of(element: Element) -> Node:
    root = element.document.root
    if owner := element.node.attributes.get("form"):
        forms = [form for form in root.css("form") if form.id == owner]
    else:
        forms = [node for node in lineage(element.node) if node.tag == "form"]
    # A form opened between table rows is parsed as an empty element, yet owns the controls that follow it.
    forms = forms or [form for form in root.css("form") if form.child is None][:1]
    if not forms:
        raise StepFailed(
            f"{element.document.url}: that control is in no form, so it needs a script. Set engine: browser."
        )
    return forms[0]


def _controls(element: Element, form: Node) -> list[Node]:
    def is_owned(node: Node) -> bool:
        if owner := node.attributes.get("form"):
            return owner == form.id
        around = next((outer for outer in lineage(node) if outer.tag == "form"), None)
        return form.child is None if around is None else around.mem_id == form.mem_id

    return [node for node in element.document.root.css(_CONTROLS) if is_owned(node)]


def _labelled(element: Element) -> Node:
    node = element.node
    if node.tag != "label":
        return node
    if wanted := node.attributes.get("for"):
        return next((other for other in element.document.root.css("input") if other.id == wanted), node)
    return next(iter(node.css("input")), node)


def _is_disabled(node: Node) -> bool:
    return "disabled" in node.attributes or any(
        outer.tag == "fieldset" and "disabled" in outer.attributes for outer in lineage(node)
    )


def _postback(node: Node) -> re.Match[str] | None:
    return _POSTBACK.search(f"{node.attributes.get('href')} {node.attributes.get('onclick')}")


def _toggle_value(node: Node) -> str:
    return node.attributes.get("value", "on") or ""


def _option_text(option: Node) -> str:
    return " ".join(option.text().split())


def _option_value(option: Node) -> str:
    return (option.attributes["value"] or "") if "value" in option.attributes else _option_text(option)
