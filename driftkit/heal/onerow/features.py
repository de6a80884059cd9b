"""The evidence for and against reading a field from a candidate, as named numbers that mostly lie between 0 and 1.

None of them knows a site or a framework. The scorer's weights say what each is worth.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import islice
from statistics import fmean, pstdev
from typing import Any

from rapidfuzz.distance import Indel

from driftkit.heal.onerow.candidates import Candidate, Spot
from driftkit.heal.onerow.clues import Clues
from driftkit.heal.onerow.drift import is_positional, label_digest
from driftkit.heal.onerow.look import Look
from driftkit.heal.onerow.outline import HEADINGS, Box
from driftkit.heal.onerow.references import NEARLY, SAME_NUMBERS, Reference
from driftkit.heal.onerow.surroundings import Surroundings, stem_digests
from driftkit.heal.shapes import shape_of
from driftkit.heal.words import description_similarity, label_key, label_similarity, opposed, qualified, signature

Features = dict[str, float]

# Tags that say what their content is, as a class would.
_TAG_MEANINGS = {
    "h1": "title headline name",
    "time": "date time published",
    "address": "address author",
    "p": "paragraph",
}
CONFIRMED = 0.6
_SOURCES = ("known", "remembered", "stated")


def weigh_all(
    asked: Mapping[str, Sequence[Candidate]], clues: Mapping[str, Clues], incumbents: Mapping[str, Candidate]
) -> dict[str, dict[Candidate, Features]]:
    """The features of each field's candidates. Those of the wrong type or pattern are left out."""
    around: dict[Candidate, Surroundings] = {}
    found: dict[str, dict[Candidate, Features]] = {}
    for name, candidates in asked.items():
        own = clues[name]
        rivals = [other for other in clues.values() if other is not own and other.field.many == own.field.many]
        found[name] = {}
        for candidate in candidates:
            if (values := own.read(candidate)) is None:
                continue
            if candidate not in around:
                around[candidate] = Surroundings(own.sample, candidate.lead)
            features = found[name][candidate] = {"bias": 1.0}
            _expected(features, own, candidate, values)
            _labels(features, own, around[candidate])
            _names(features, own, around[candidate])
            _structure(features, own, around[candidate])
            looks: Features = {}
            _appearance(looks, own, candidate, values)
            # A value that its witness or its old path confirms needn't also look like other records' values.
            confirmed = max(features.get("known: equal", 0), features.get("remembered: equal", 0))
            features.update({name: value * (1 - CONFIRMED * confirmed) for name, value in looks.items()})
            _rivalry(features, own, rivals, candidate, around[candidate])
            if own.field.many:
                _grouping(features, candidate.lead)
            if (incumbent := incumbents.get(name)) and incumbent.place == candidate.place:
                features["old position" if is_positional(own.old) else "old selector"] = 1.0
        _compare(found[name], own)
    return found


def likeness(references: Sequence[Sequence[Reference]], candidate: Candidate) -> list[float]:
    """For each page that has references, how like the nearest of them the candidate is."""
    return [
        max(reference.likeness(spot) for reference in page) if spot else 0.0
        for page, spot in zip(references, candidate.spots, strict=True)
        if page
    ]


def known_likeness(clues: Clues, candidate: Candidate) -> list[float]:
    """For each page with a witness, how like its value the candidate is."""
    if clues.is_text:
        return likeness(clues.known, candidate)
    values = clues.read(candidate) or [None] * len(candidate.spots)
    rows = zip(clues.known, clues.witnesses, values, strict=True)
    return [float(row[clues.name] == value) for known, row, value in rows if known and row]


def _expected(features: Features, clues: Clues, candidate: Candidate, values: Sequence[Any]) -> None:
    """Agreement with witnesses and with structured data."""
    lead = candidate.lead
    for source in _SOURCES:
        references: list[list[Reference]] = getattr(clues, source)
        alike = known_likeness(clues, candidate) if source == "known" else likeness(references, candidate)
        if not alike:
            continue
        pages = [(page, spot) for page, spot in zip(references, candidate.spots, strict=True) if page]
        trust = max(reference.trust for page, _ in pages for reference in page)
        near = fmean([value >= SAME_NUMBERS for value in alike])
        size = sum(len(word) for words in {spot.words for _, spot in pages if spot} for word in words[:12])
        features[f"{source}: differs"] = trust * (1 - fmean(alike))
        features[f"{source}: alike"] = trust * fmean(alike) ** 2
        features[f"{source}: near"] = trust * near
        features[f"{source}: equal"] = trust * fmean([value == 1 for value in alike])
        features[f"{source}: unlikely by chance"] = trust * near * min(size / 12, 1)
        page, spot = pages[0]
        if spot and clues.field.many:
            counts = [len(found.texts) for found in page if len(found.texts) > 1 or source == "known"]
            if counts:
                features[f"{source}: same count"] = (len(spot.boxes) in counts) * (0.5 + fmean(alike) / 2)
                features[f"{source}: other count"] = min(2, *(abs(math.log(len(spot.boxes) / n)) for n in counts))
        if spot and len(page) > 1 and source != "known":
            features[f"{source}: most paths"] = fmean([found.likeness(spot) >= SAME_NUMBERS for found in page])
        elif source != "known":
            features[f"{source}: most paths"] = near
        if spot and source == "known" and clues.is_text:
            features["known: numbers changed"] = float(len(spot.words) <= 6 and 0 < alike[0] < 0.5)
    if sum(map(bool, clues.known)) > 1:
        spots = (spot for spot, known in zip(candidate.spots, clues.known, strict=True) if known)
        alike = known_likeness(clues, candidate)
        agreeing = {spot.words for spot, value in zip(spots, alike, strict=True) if spot and value >= NEARLY}
        features["known: proof"] = min(max(len(agreeing) - 1, 0) / 3, 1) * (min(alike) >= NEARLY)
    empty = [
        value in (None, [])
        for row, value in zip(clues.witnesses, values, strict=True)
        if row and row.get(clues.name, 0) is None
    ]
    if empty:
        features["known: was empty"] = 1 - fmean(empty)
    page_data = clues.data[candidate.spots.index(lead)]
    features["in structured data"] = float(len(lead.words) > 1 and lead.words[:60] in page_data.worded)


def label_match(clues: Clues, label: str) -> float:
    """How well a label fits the field, by its old label, its name or its description."""
    marks = signature(label)
    if clues.told.marks.isdisjoint(marks) and clues.called.marks.isdisjoint(marks):
        return 0.0
    old = label_similarity(clues.label, label) if clues.label else 0.0
    return max(old, label_similarity(clues.name, label), description_similarity(clues.description, label))


def _labels(features: Features, clues: Clues, around: Surroundings) -> None:
    trace, label = clues.trace, around.label
    shown = label or around.inner_label or around.lead
    if shown:
        kind = "label" if label or around.inner_label else "lead"
        match = label_match(clues, shown)
        features[f"{kind}: fits"] = match
        features[f"{kind}: fits well"] = max(2 * match - 1, 0)
        features[f"{kind}: has the words"] = max(clues.called(shown), clues.told(shown))
        features[f"{kind}: opposite"] = float(opposed(clues.label or clues.name, shown))
        features["label: qualified"] = float(qualified(shown, f"{clues.label or ''} {clues.name} {clues.description}"))
        if kind == "label":
            features["label: unrelated"] = float(match < 0.3)
        if clues.label:
            same = label_similarity(clues.label, shown)
            features["label: like the old"] = same
            features["label: the old"] = float(same == 1)
        if trace and trace.neighbours and not features.get("label: the old"):
            was_there = label_digest(shown) in trace.neighbours
            features["label: a neighbour's"] = float(was_there)
            features["label: new"] = float(not was_there and bool(label))
    if clues.label:
        if features.get("label: the old") and trace and not around.is_under(trace):
            features["label: the old, but repeated elsewhere"] = float(
                around.outline.run_counts[label_key(clues.label)] > trace.label_count
            )
        features["label: lost"] = float(not label and not around.inner_label)
        if not features.get("label: the old"):
            features["label: the old is elsewhere"] = float(clues.label_is_shown)
    if around.inner_label:
        features["label: inside the value"] = 0.0 if trace and trace.label_inside else 1.0
    elif trace and trace.label_inside:
        features["label: no longer inside"] = 1.0
    if trace and trace.neighbours and label:
        _neighbourhood(features, trace.neighbours, around.neighbours)
    if trace and trace.heading:
        features["same heading" if trace.heading == label_digest(around.heading) else "heading changed"] = 1.0
    features["trail: fits"] = label_match(clues, around.trail) if around.trail else 0.0
    if around.heading:
        features["heading: has the words"] = max(clues.called(around.heading), clues.told(around.heading))
        features["heading: fits"] = label_match(clues, around.heading) * around.heading_nearness
    if trace and trace.context:
        shared = set(trace.context) & set(stem_digests(f"{around.lead} {around.heading} {around.inner_label}"))
        features["same words before"] = len(shared) / len(set(trace.context))
    words = around.spot.words
    if 0 < len(words) <= 6:
        own = " ".join(words)
        has_digit = any(word.isdigit() for word in words)
        features["text: names its unit" if has_digit else "text: is a label"] = label_match(clues, own)
        features["text: ends in a colon"] = float(around.spot.texts[-1].endswith(":")) if around.spot.texts else 0.0


def _neighbourhood(features: Features, old: tuple[str, ...], new: tuple[str, ...]) -> None:
    """A new label is more likely a rewording where many changed, and less where the record has lost some."""
    was, now = old.index(""), new.index("")
    sides = zip(("^", *old, "$")[was : was + 3 : 2], ("^", *new, "$")[now : now + 3 : 2], strict=True)
    features["same neighbours"] = sum(before == after for before, after in sides) / 2
    if features.get("label: new"):
        reworded = len(set(old) - set(new)) / max(len(old) - 1, 1)
        features["label: new, as most are"] = reworded
        features["label: unrelated, as most are"] = reworded * features.get("label: unrelated", 0)
        features["label: new, in the old rank"] = float(was == now and len(old) == len(new))
        features["label: new, and as many as before"] = float(len(old) == len(new))
        features["label: new, and fewer than before"] = float(len(new) < len(old))


def _names(features: Features, clues: Clues, around: Surroundings) -> None:
    meant = tuple(_TAG_MEANINGS[tag] for tag in around.tags if tag in _TAG_MEANINGS)
    for kind, vocabulary in (("name", clues.called), ("description", clues.told), ("old names", clues.once_named)):
        own = vocabulary.best(around.names)
        outer = max((vocabulary.best(names) * 0.8**height for height, names in enumerate(around.outer)), default=0)
        features[f"{kind}: on it"] = own
        features[f"{kind}: around it"] = outer
        features[f"{kind}: on or around it"] = max(own, outer)
        if kind != "old names":
            features[f"{kind}: inside it"] = vocabulary.best(around.inner_names)
            features[f"{kind}: its tag"] = vocabulary.best(meant)
    features["name: ends its class"] = clues.called.best(around.last_words)
    features["name: opposite"] = float(any(opposed(clues.name, name) for name in around.names))
    features["name: another's"] = float(
        bool(around.names) and not any(features[f"{kind}: on it"] for kind in ("name", "description", "old names"))
    )
    if trace := clues.trace:
        features["old class kept"] = len(set(trace.names) & set(around.names)) / max(len(trace.names), 1)
        outer_names = {name for names in around.outer for name in names}
        features["old outer class kept"] = len(outer_names.intersection(trace.outer_names)) / max(
            len(trace.outer_names), 1
        )


def _structure(features: Features, clues: Clues, around: Surroundings) -> None:
    spot, tags, trace = around.spot, set(around.tags), clues.trace
    box, outline = spot.boxes[0], spot.outline
    offset = outline.offset(box)
    is_title = outline.title is not None and box.top is outline.title.top
    features["surround"] = box.surround
    features["far from the title"] = math.log1p(abs(offset)) / 5
    features["before the title"] = float(offset < 0)
    features["after the title"] = float(outline.title is not None and 0 <= box.first - outline.title.last <= 1)
    features["one of many alike"] = min(math.log(around.alike), 3) / 3
    features["not the first alike"] = float(not around.is_first)
    features["several runs"] = min(math.log(max(box.last - box.first, 1)), 3) / 3
    features["part of a sentence"] = float(around.is_fragment)
    features["is a label"] = float(bool(tags & {"dt", "th", "label"}))
    features["in links"] = _linked(spot) * (trace is None or "a" not in trace.tags) * (len(spot.words) > 6)
    features["shown again"] = min(math.log(len(outline.showing.get(spot.words, ())) or 1), 2) / 2
    features["own text only"] = float(spot.attribute == "::text")
    if trace is None:
        features["first: main heading"] = float(is_title)
        features["first: other heading"] = float(not is_title and bool(tags & HEADINGS))
        features["first: link"] = float("a" in tags)
        features["first: list item"] = float("li" in tags)
        return
    old = set(trace.tags)
    features["main heading kept"] = float(is_title and "h1" in old)
    features["main heading gained"] = float("h1" in tags and "h1" not in old)
    features["main heading lost"] = float("h1" in old and "h1" not in tags)
    features["heading kept"] = float(bool(tags & HEADINGS and old & HEADINGS))
    features["heading gained"] = float(bool(tags & HEADINGS) and not old & HEADINGS)
    features["link gained"] = float(around.inner.in_link and "a" not in old)
    features["tag kept"] = float(bool((tags & old) - {"div", "span"} - HEADINGS))
    features["attribute changed"] = float(spot.attribute not in (trace.attribute, None, "::text"))
    features["path alike"] = Indel.normalized_similarity(trace.path[-6:], around.path[-6:])
    features["path kept"] = float(trace.path == around.path)
    features["place kept"] = float(trace.path == around.path and trace.steps == around.steps)
    features["moved"] = min(abs(math.asinh(offset / 3) - math.asinh(trace.offset / 3)), 5) / 5


def _linked(spot: Spot) -> float:
    """The share of the text that is links, as in a menu or a teaser for another page."""
    runs = [run for box in spot.boxes[:10] for run in range(box.first, min(box.last, box.first + 5))]
    return fmean([spot.outline.run_boxes[run].in_link for run in runs]) if runs else 0.0


def _appearance(features: Features, clues: Clues, candidate: Candidate, values: Sequence[Any]) -> None:
    filled = [value for value in values if value not in (None, [])]
    texts = [spot.texts for spot in candidate.spots if spot and spot.words and spot.texts]
    expected_empty = 1 - len(clues.values) / len(clues.past) if clues.past else 0.3 * clues.field.nullable
    empty = 1 - len(filled) / len(values)
    features["empty more often"] = max(empty - expected_empty, 0) * (0.4 if clues.field.nullable else 1)
    features["empty less often"] = max(expected_empty - empty, 0)
    features["no words"] = float(not texts and not clues.field.nullable)
    distinct = len({str(value) for value in filled})
    if len(filled) > 1:
        past_variety = len({str(value) for value in clues.values[:8]}) > 1 or len(clues.values) < 2
        features["never changes"] = float(distinct == 1 and past_variety) * min((len(filled) - 1) / 3, 1)
    features["typed"] = float(clues.field.type not in ("string", "url"))
    features["fits the pattern"] = float(bool(clues.field.pattern and filled))
    if not texts:
        return
    look, old = Look.of(texts), clues.look
    if old is None:
        features["first: long"] = max(look.item_size - 4, 0)
        features["first: very long"] = max(look.item_size - 6.5, 0)
        features["first: sentences"] = look.sentences
        return
    if clues.field.type not in ("string", "url"):
        if filled and not clues.field.many:
            features["outside the usual range"] = clues.strangeness(filled)
            features["far outside the usual range"] = max(2 * features["outside the usual range"] - 1, 0)
            features["other precision"] = abs(_whole(filled) - _whole(clues.values))
        return
    if not clues.is_text:
        look = Look.of(
            [[str(item) for item in (value if isinstance(value, list) else [value])] for value in filled] or texts
        )
    difference = look.size - old.size
    features["longer"] = min(max(difference, 0), 3)
    features["shorter"] = min(max(-difference, 0), 3)
    features["much longer or shorter"] = min(max(abs(difference) - 1, 0), 3)
    features["digits lost"] = max(old.digits - look.digits, 0) * (1 if old.item_size < 4.2 else 0.2)
    features["digits gained"] = max(look.digits - old.digits, 0) * (1 if old.item_size < 3.4 else 0.2)
    features["other start"] = abs(old.leading_digit - look.leading_digit)
    features["other capitals"] = abs(old.capitals - look.capitals)
    features["other ending"] = abs(old.sentences - look.sentences)
    features["same shape"] = fmean([shape_of(value[0]) in clues.past_shapes for value in texts]) * (old.item_size < 4)
    if words := [word[:3] for word in candidate.lead.words[:200] if not word.isdigit()]:
        features["familiar words"] = fmean([word in clues.past_words for word in words])
    if len(clues.values) > 3 and not clues.field.many:
        repeats = 1 - len(set(clues.values)) / len(clues.values)
        seen = fmean([value in clues.values for value in filled]) if filled else 0.0
        features["a usual value"], features["other than the usual values"] = repeats * seen, repeats * (1 - seen)
    if clues.field.many:
        features["fewer items"] = min(max(old.count - look.count, 0), 3)
        features["more items"] = min(max(look.count - old.count, 0), 3)
        features["other item length"] = min(abs(look.item_size - old.item_size), 3) * (old.count > 0)
        features["one item for several"] = float(look.count == 0 and old.count > 0.6)


def _whole(values: Sequence[Any]) -> float:
    return fmean([isinstance(value, int | float | Decimal) and value == int(value) for value in values[:40]])


def _rivalry(
    features: Features, own: Clues, rivals: Sequence[Clues], candidate: Candidate, around: Surroundings
) -> None:
    """How much better the candidate suits some other field."""
    label = around.label or around.inner_label or around.lead
    label_claim = name_claim = value_claim = 0.0
    for rival in rivals:
        if _kind(rival) != _kind(own) and (_kind(own) != "text" or rival.read(candidate) is None):
            continue
        if label:
            label_claim = max(label_claim, label_match(rival, label))
        name_claim = max(name_claim, rival.called.best(around.names))
        for alike in (
            known_likeness(rival, candidate) if any(rival.known) else [],
            likeness(rival.remembered, candidate),
        ):
            if alike and min(alike) >= SAME_NUMBERS:
                value_claim = 1.0
    if label:
        features["label: another field's"] = max(label_claim - label_match(own, label), 0)
        features["known: proves a swap"] = features.get("known: proof", 0) * (label_claim == 1)
    features["name: another field's"] = max(name_claim - features["name: on it"], 0)
    features["value: another field's"] = max(
        value_claim - max(features.get(f"{source}: near", 0) for source in _SOURCES), 0
    )


def _kind(clues: Clues) -> str:
    return {"string": "text", "url": "text", "date": "time", "timestamp": "time"}.get(clues.field.type, "number")


def _grouping(features: Features, spot: Spot) -> None:
    boxes, anchor = spot.boxes, spot.anchor
    features["one item"] = float(len(boxes) == 1)
    features["items: hold lists"] = fmean([_is_list(box) for box in boxes[:40]])
    if len(boxes) == 1 or spot.attribute:
        return
    first, last = boxes[0], boxes[-1]
    kinds = Counter(spot.outline.kinds[box.index] for box in boxes)
    chosen = sum(len(spot.outline.alike[kind]) for kind in kinds)
    features["items: gaps between"] = 1 - len(spot.words) / max(last.end - first.start, 1)
    features["items: fill their parent"] = len(spot.words) / max(anchor.end - anchor.start, 1)
    features["items: of mixed kinds"] = 1 - max(kinds.values()) / len(boxes)
    features["items: of several kinds"] = float(len(kinds) > 1)
    features["items: all of their kind"] = len(boxes) / chosen
    features["items: other ones follow"] = float(_goes_on(spot))
    features["items: uneven"] = min(pstdev([math.log1p(box.end - box.start) for box in boxes[:40]]), 2)
    features["items: repeat"] = 1 - len({tuple(spot.outline.words[box.start : box.end]) for box in boxes}) / len(boxes)
    features["items: in the surround"] = fmean([box.surround for box in boxes])
    features["items: hold headings"] = fmean([_has_heading(box) for box in boxes[:40]])
    features["items: list items"] = fmean([box.top.tag == "li" or box.tag == "li" for box in boxes])


def _goes_on(spot: Spot) -> bool:
    """Whether an element of the same kind stands just before or after the group, as a list's next section does."""
    first, last = spot.boxes[0], spot.boxes[-1]
    before = (first.first - box.last for box in spot.outline.alike[spot.outline.kinds[first.index]])
    after = (box.first - last.last for box in spot.outline.alike[spot.outline.kinds[last.index]])
    return any(0 <= gap <= 1 for gap in (*before, *after))


def _is_list(box: Box) -> bool:
    """Whether an element is nothing but several like children."""
    inner = box.chain()[-1]
    return len(inner.children) > 1 and not inner.own_runs and len({(at.tag, at.classes) for at in inner.children}) == 1


def _has_heading(box: Box) -> bool:
    return any(inner.tag in HEADINGS for inner in islice((*box.chain(), *box.children), 6))


def _compare(found: Mapping[Candidate, Features], clues: Clues) -> None:
    """Set each candidate against the others, and pool the evidence of those that show the same value."""
    for name in (*(f"{source}: alike" for source in _SOURCES), "label: fits", "name: on or around it"):
        best = max((features.get(name, 0) for features in found.values()), default=0)
        for features in found.values():
            features[f"{name}, behind the best"] = best - features.get(name, 0)
    free = [
        features
        for features in found.values()
        if features.get("label: new") and not features.get("never changes") and features["label: another field's"] < 0.3
    ]
    for features in free:
        features["label: new, among few"] = 1 / len(free)
    pools: dict[object, list[Features]] = {}
    for candidate, features in found.items():
        if sum(map(len, candidate.lead.words)) > 3:
            pools.setdefault(tuple(spot and spot.words for spot in candidate.spots), []).append(features)
    for pool in pools.values():
        for name in ("name: on or around it", "label: fits"):
            best = max(features.get(name, 0) for features in pool)
            for features in pool:
                features[f"{name}, where shown again"] = best - features.get(name, 0)
