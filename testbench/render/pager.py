"""The ways from one page of a list to the next."""

from collections.abc import Callable

from driftkit_testbench.render.pen import Pen, element

# Appends the next page's records to this page's list, on a click or when the pager scrolls into view.
APPEND = """
const pager = document.currentScript.previousElementSibling;
const list = page => { const block = page.getElementById(pager.dataset.list);
  return block.querySelector('tbody, [role=rowgroup]:last-child') || block; };
let busy = false;
async function more() {
  if (busy || !pager.dataset.url) return;
  busy = true;
  const page = new DOMParser().parseFromString(await (await fetch(pager.dataset.url)).text(), 'text/html');
  list(document).append(...list(page).children);
  const next = page.querySelector('[data-url]');
  if (next) pager.dataset.url = next.dataset.url; else pager.remove();
  busy = false;
  if (next && !button) { watcher.unobserve(pager); watcher.observe(pager); }
}
const button = pager.querySelector('button');
const watcher = new IntersectionObserver(seen => seen.at(-1).isIntersecting && more());
if (button) button.onclick = more; else watcher.observe(pager);
"""


def pager(pen: Pen, number: int, last: int, href: Callable[[int], str]) -> str:
    style = pen.design.pager
    if style in ("more", "scroll"):
        if number == last:
            return ""
        inner = pen.tag("button", "load-more", "Load more", type="button") if style == "more" else "Loading…"
        where = {"data_url": href(number + 1), "data_list": pen.name(pen.portal.listing.name)}
        return pen.tag("div", "pager", inner, **where) + element("script", APPEND)

    def step(part: str, to: int, text: str, label: str | None = None) -> str:
        if 1 <= to <= last:
            return pen.tag("a", part, text, href=href(to), aria_label=label)
        return pen.tag("span", "disabled", text)

    numbers = [
        pen.tag("span", "current", str(to), aria_current="page") if to == number else step("page", to, str(to))
        for to in range(1, last + 1)
    ]
    if style == "next":
        links = [step("prev", number - 1, pen.say("Previous")), *numbers, step("next", number + 1, pen.say("Next"))]
    elif style == "arrows":
        back, forward = (
            step("arrow", number - 1, "‹", pen.say("Previous")),
            step("arrow", number + 1, "›", pen.say("Next")),
        )
        links = [step("arrow", 1, "«"), back, forward, step("arrow", last, "»")]
    elif style == "older":
        links = [step("step", number - 1, f"← {pen.say('Newer')}"), step("step", number + 1, f"{pen.say('Older')} →")]
    else:
        links = numbers
    return pen.tag("nav", "pager", " ".join(links), aria_label="Pages")
