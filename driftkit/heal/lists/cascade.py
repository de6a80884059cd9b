"""The deep path for lists: settle which elements are the records, and with them which columns are the fields."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from driftkit.document import Document, Node, lineage
from driftkit.extract import Selectors, read
from driftkit.heal.fingerprint import overlap
from driftkit.heal.lists.brief import Brief
from driftkit.heal.lists.doubts import Doubt, incumbent_of, rows_doubt
from driftkit.heal.lists.labels import Labels
from driftkit.heal.lists.precedent import Series
from driftkit.heal.lists.records import Group, groups_on, promise, selector_of, setting
from driftkit.heal.lists.rows import are_alike, build_of, is_banner, odd_rows
from driftkit.heal.lists.sheet import Sheet
from driftkit.heal.lists.solution import MARGIN, Solution, confidence_of
from driftkit.heal.lists.witnesses import AGREES, find_witnesses
from driftkit.heal.model import ROWS, Alternative
from driftkit.heal.onerow.model import Finding
from driftkit.spec import Selector

SHORTLIST = 4  # sets of records that get a full look
PROMISING = 3.0  # how far behind the most promising set another may be and still get one
MORE_ROWS = 2.5  # times the log of their number: all the rows beat every other row, and ninety beat two
PRESENT = 3.0  # for rows that the present selector finds, where nothing grave is known against it
APART = 1.5  # by how much its setting must favour one of several like lists
REPEATS = 0.2  # the share of repeated keys at which two lists are copies rather than parts
GROWN = 1.6  # two like lists that hold this many times the usual rows aren't one list in two parts


@dataclass(frozen=True)
class Settled:
    """How to read the first of some pages, and the others that are like it."""

    rows: Finding
    fields: dict[str, Finding]
    sheet: Sheet | None


def settle(documents: Sequence[Document], brief: Brief) -> Settled:
    present = _present(documents, brief)
    old = present.sheet.selector if present else next(iter(brief.selectors_of(ROWS)), None)
    if present is None:
        doubt: Doubt | None = Doubt(f"{old} matches nothing" if old else "it has no selector yet")
    else:
        doubt = None if ROWS in brief.pinned else rows_doubt(present.sheet, brief)
        is_read = present.is_plain or not _has_lost_fields(present)
        if ROWS in brief.pinned or (doubt is None and is_read):
            return _settled(Finding(old), present)
    search = _Search(documents, brief, present, doubt)
    best, why = search.best()
    is_kept = (
        best is present
        and not (search.has_twin and doubt)
        or (best is None and not why and not (doubt and doubt.grave))
    )
    if present is not None and is_kept:
        return _settled(Finding(old), present)
    cause = doubt.words if doubt else f"the fields can't be read from what {old} matches"
    if best is not None and brief.refuses(ROWS, best.sheet.selector):
        best, why = None, f"the best candidate, {best.sheet.selector}, was discarded"
    if best is None:
        reason = f"{cause}; {why or 'nothing that repeats on the page holds the fields'}"
        lost = Finding(None, reason="its rows weren't found")
        rows = Finding(None, old=old, cause=cause, reason=reason, alternatives=search.alternatives(None))
        return Settled(rows, dict.fromkeys(brief.fields, lost), None)
    return _settled(search.finding(best, old, cause), best)


def looks_sound(documents: Sequence[Document], brief: Brief) -> bool:
    """A closer look at pages that passed the quick check: at all their rows, and at the rows that landed before."""
    layout = brief.layouts[0]
    sheet = layout.rows and _sheet(layout.rows, documents, brief, alike=False)
    if not sheet or layout.records is None:
        return True
    columns = {name: sheet.column(s, spec.many) for name, spec in brief.fields.items() if (s := layout.fields[name])}
    if documents[0].kind == "html":
        if not set(sheet.labels[0].all) <= set(layout.records.labels):
            return False
        if any(incumbent_of(name, sheet, brief).doubt for name, column in columns.items() if column.flat):
            return False
    if not brief.precedent.rows.num_rows:
        return True
    locale = brief.table.locale
    options = {name: c.typed(brief.fields[name], locale, brief.formats.get(name)) for name, c in columns.items()}
    if not all(options.values()):
        return False
    witnesses = find_witnesses(brief, options)
    heard = [witnesses.agreement(name, found[0]) for name, found in options.items()] if witnesses else []
    if witnesses is None:  # The key itself may have changed places.
        return not _could_be_key(options, brief)
    return sum(found is not None and found.beyond_chance < AGREES for found in heard) < 2


def _could_be_key(options: dict[str, list[Series]], brief: Brief) -> bool:
    if len(brief.table.key) != 1 or (key := brief.table.key[0]) not in options:
        return False
    known = set(brief.precedent.series[key].texts) if key in brief.precedent.series else set()
    kind = brief.fields[key].type
    others = (
        found[0] for name, found in options.items() if name != key and brief.fields[name].type == kind == "string"
    )
    return known.isdisjoint(options[key][0].texts) and any(not known.isdisjoint(other.texts) for other in others)


def _settled(rows: Finding, solution: Solution) -> Settled:
    return Settled(rows, {name: solution.finding(name) for name in solution.brief.fields}, solution.sheet)


def _present(documents: Sequence[Document], brief: Brief) -> Solution | None:
    sheets = [sheet for selector in brief.selectors_of(ROWS) if (sheet := _sheet(selector, documents, brief))]
    return Solution(brief, min(sheets, key=lambda sheet: rows_doubt(sheet, brief) is not None)) if sheets else None


def _has_lost_fields(solution: Solution) -> bool:
    doubted = sum(bool(each.doubt and each.doubt.grave) for each in solution.incumbents.values())
    return doubted > 0 and 3 * solution.found <= 2 * len(solution.brief.fields)


def _rows_on(document: Document, selector: Selector, brief: Brief) -> Sequence[Node]:
    """The rows that reading would keep. It leaves out a group's title only where the fields' selectors work."""
    rows = read(document, brief.table, Selectors(selector, {})).rows
    if document.kind != "html" or not len(rows) or rows[0].tag != "tr":
        return rows
    return [row for row in rows if not is_banner(row)] or rows


def _sheet(selector: Selector, documents: Sequence[Document], brief: Brief, alike: bool = True) -> Sheet | None:
    """The records on the first page, and on those that have the same headers and the same kind of record."""
    first, *others = [(document, _rows_on(document, selector, brief)) for document in documents]
    if not len(first[1]):
        return None
    others = [page for page in others if len(page[1])]
    if alike and others:
        headers, row, is_ragged = Labels(first[1]).headers, first[1][0], bool(odd_rows(first[1]))
        others = [
            (document, rows)
            for document, rows in others
            if Labels(rows).headers == headers and (any(headers) or _is_same_template(first[1], rows, brief))
            if rows[0].tag == row.tag and are_alike(build_of(rows[0]), build_of(row))
            if is_ragged or not odd_rows(rows)
        ]
    return Sheet(selector, [first, *others], brief.labels)


def _is_same_template(ours: Sequence[Node], theirs: Sequence[Node], brief: Brief) -> bool:
    """Without headers, pages are alike if their labels come in one order and their records are built the same."""
    left, right = (Labels(rows, brief.labels).all for rows in (ours, theirs))
    if [label for label in left if label in right] != [label for label in right if label in left]:
        return False
    builds = [frozenset().union(*map(build_of, rows[:20])) for rows in (ours, theirs)]
    return overlap(*builds) > AGREES and (not (left or right) or overlap(left, right) > AGREES - 0.1)


class _Search:
    """Tries the most promising sets of repeating elements as the records."""

    def __init__(
        self, documents: Sequence[Document], brief: Brief, present: Solution | None, doubt: Doubt | None
    ) -> None:
        self.documents, self.brief, self.present = documents, brief, present
        self.present_ids = {row.mem_id for row in present.sheet.pages[0][1]} if present else set()
        self.bonus = PRESENT * (-1 if doubt and doubt.grave else 1)
        self.groups = groups_on(documents[0])
        self.solutions: dict[Group, Solution | None] = {}
        self.margin = math.inf
        self.has_twin = False

    def best(self) -> tuple[Solution | None, str]:
        """The winner, or else why there is none, if there is more to say than that nothing fits."""
        promises = {group: promise(group, self.brief) for group in self.groups}
        ranked = sorted(promises, key=lambda group: -promises[group])
        for group in ranked[:SHORTLIST]:
            is_settled = any(each and each.found == len(self.brief.fields) for each in self.solutions.values())
            if promises[group] > promises[ranked[0]] - PROMISING / (2 if is_settled else 1):
                self._solve(group)
        for group, each in list(self.solutions.items()):
            if each and (inner := self._inside(group, each)):
                self.solutions[group] = None
                self._solve(inner)
        fitting = {
            group: self._quality(each) + setting(group, self.brief) / 2 + (each is self.present) + group.is_plainly_rows
            for group, each in self.solutions.items()
            if each
        }
        top = max(fitting, key=lambda group: fitting[group], default=None)
        solution = None if top is None else self.solutions[top]
        if top is None or solution is None:
            return None, ""
        if self.present and solution is not self.present and self._holds_fields(self.present):
            is_twin = are_alike(top.build, build_of(self.present.sheet.rows[0]))
            if not is_twin and self._quality(self.present) + self.bonus > self._quality(solution):
                return self.present, ""
        rivals = [fitting[g] for g in fitting if not (g.touches(top) or _are_twins(g, top))]
        self.margin = fitting[top] - max(rivals, default=0.0)
        chosen = self._single_out(top, solution) if self.margin >= MARGIN else None
        if chosen is None:
            return None, "several lists on the page could be it"
        return self._solve(chosen), ""

    def _solve(self, group: Group) -> Solution | None:
        if group not in self.solutions:
            solution = self.present
            if group.ids != self.present_ids:
                selector = selector_of(group, self.documents[0], self.brief)
                sheet = selector and _sheet(selector, self.documents, self.brief)
                solution = Solution(self.brief, sheet) if sheet else None
            self.solutions[group] = solution if solution and self._holds_fields(solution) else None
        return self.solutions[group]

    def _inside(self, group: Group, solution: Solution) -> Group | None:
        """The real records, if each of this group's is a section of which only the first record is being read."""
        nodes = [node for match in map(solution.winner, self.brief.fields) if match and (node := match.column.nodes[0])]
        if len(nodes) < 2:
            return None
        shared = set.intersection(*({at.mem_id for at in lineage(node)} for node in nodes))
        inner = (g for g in self.groups if len(g.rows) > len(group.rows) and g.ids & shared and g.touches(group))
        below = [g for g in inner if not g.ids & {at.mem_id for at in lineage(group.rows[0])}]
        return max(below, key=lambda found: len(found.rows), default=None)

    def _holds_fields(self, solution: Solution) -> bool:
        fields = self.brief.fields
        required = sum(not spec.nullable for spec in fields.values())
        # On a first run a person looks at the result anyway, and is better served by some fields than by none.
        return solution.found > 0 and (2 if self.brief.records else 5) * solution.found >= required

    @staticmethod
    def _quality(solution: Solution) -> float:
        return solution.strength + MORE_ROWS * math.log(len(solution.sheet.pages[0][1]))

    def _single_out(self, top: Group, solution: Solution) -> Group | None:
        """Where like lists stand side by side, they are parts of one, or one of them is the live one."""
        twins = [group for group in self.groups if group is not top and _are_twins(group, top)]
        whole = max((g for g in twins if g.ids > top.ids), key=lambda group: len(group.rows), default=top)
        parts = [group for group in (top, *twins) if group.ids < whole.ids]
        beside = [group for group in twins if not group.touches(whole)]
        if not parts and not beside:
            return top
        contenders = ([whole] if not parts or self._is_one_list(whole, parts) else parts) + beside
        usual = self.brief.records.count if self.brief.records else math.inf
        scores = {g: setting(g, self.brief) + APART * math.log(min(len(g.rows), usual)) for g in contenders}
        first, *others = sorted(scores, key=lambda group: -scores[group])
        if not others:
            return first
        second = others[0]
        if 2 * len(second.rows) > len(first.rows) and not second.is_set_aside:
            self.has_twin = True
            ours, theirs = self._solve(first), self._solve(second)
            if ours and theirs and ours.is_unchanged and not theirs.is_unchanged:
                # A copy of what landed last time stands beside a list with news, which is live if it continues it.
                return second if theirs.evidence.witnesses else None
            if ours and theirs and theirs.is_unchanged and not ours.is_unchanged:
                return first
        self.margin = min(self.margin, scores[first] - scores[second])
        return first if self.margin >= APART else None

    def _is_one_list(self, whole: Group, parts: Sequence[Group]) -> bool:
        solution, known = self._solve(whole), self.brief.records
        if solution is None:
            return False
        key = [solution.winner(name) for name in self.brief.table.key or self.brief.fields if name in self.brief.fields]
        on_page = sum(owner is self.documents[0] for owner in solution.sheet.owners)
        keys = {repr([match.column.texts[place] for match in key if match]) for place in range(on_page)}
        if any(key) and len(keys) < (1 - REPEATS) * on_page:
            return False
        if whole.parts > 2 or (known and known.spread):
            return True
        settings = [setting(part, self.brief) for part in parts]
        return max(settings) - min(settings) < APART and (known is None or len(whole.rows) < GROWN * known.count)

    def finding(self, best: Solution, old: Selector | None, cause: str) -> Finding:
        selector, count = best.sheet.selector, len(best.sheet.pages[0][1])
        if not self.has_twin and any(layout.rows == selector for layout in self.brief.layouts):
            return Finding(selector)
        rungs = {match.rung for match in map(best.winner, self.brief.fields) if match}
        signals = [
            f"{count} like records repeat there",
            f"they hold {best.found} of the {len(self.brief.fields)} fields",
        ]
        if self.has_twin:
            signals.append("against: the page has another list of the same kind")
        if witnesses := best.evidence.witnesses:
            signals.append(f"{len(witnesses.places)} of them landed before")
        return Finding(
            selector,
            healed=True,
            old=old,
            cause=cause,
            rung=min(rungs, default="structural"),
            confidence=confidence_of(self.margin),
            signals=tuple(signals),
            alternatives=self.alternatives(best),
        )

    def alternatives(self, best: Solution | None) -> tuple[Alternative, ...]:
        others = {each.sheet.selector: each for each in self.solutions.values() if each and each is not best}
        return tuple(
            Alternative(selector=selector, score=round(each.found / len(self.brief.fields), 3))
            for selector, each in others.items()
            if not self.brief.refuses(ROWS, selector)
        )


def _are_twins(one: Group, other: Group) -> bool:
    if one.rows[0].tag != other.rows[0].tag or not are_alike(one.build, other.build):
        return False
    return one.labels.headers == other.labels.headers
