"""What the report holds, as plain values for its template and its script."""

from collections.abc import Iterable
from dataclasses import replace

from offbeat.findings import tables
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.present import overviews, stores
from offbeat.present.charts import Json
from offbeat.present.entries import counts_of, entry, numbers_of, plain
from offbeat.present.samples import Sample, Sampler
from offbeat.present.shortlist import n_listed, shortlists
from offbeat.present.subjects import Mention, Subjects
from offbeat.text.messages import Interface

SAMPLED = 500  # findings of a kind that have source rows
_FROM_ROWS = 50  # findings of a kind whose pictures may take a pass over the rows


def contents(found: Result) -> Json:
    """`sections` have the findings as they are stored, and `lists` as they are read."""
    subjects, used, sampler = Subjects(found), _Used(), Sampler(found)
    sections, sampled = [], dict[Sample, Json]()
    for section, (places, notes) in zip(found.sections, shortlists(found), strict=True):
        kind, context = section.description, found.context_of(section)
        listed = replace(section, frame=section.frame[places])
        frame = tables.described(found, listed, 0, len(places))
        findings, numbers, entries = frame.to_dicts(), numbers_of(kind, frame), list[Json]()
        for i, (finding, own) in enumerate(zip(findings, subjects.of(kind, findings), strict=True)):
            if i == _FROM_ROWS and kind.draws_from_rows:
                context = replace(context, data=None)
            entries.append(
                entry(kind, finding, numbers, context) | used.sides(own) | {"id": finding["id"]}
            )
            if i < SAMPLED and (sample := sampler.sample(section, places[i], stores.ROWS, own)):
                sampled[sample] = entries[-1]
        sections.append(
            {
                "kind": section.kind,
                "title": found.title_of(section),
                "tells": kind.tells,
                "rowsTitle": kind.records_title(context, checked=found.kind == "check"),
                "counts": list(counts_of(kind, frame).values()),
                "numbers": numbers,
                "size": kind.size,
                "hasSides": bool(kind.outcomes),
                "findings": entries,
                "cut": notes,
                "order": [
                    (one["rank"], one.get("plain", False)) for one in findings if found.is_one_list
                ],
            }
        )
    held, samples = stores.stored(list(sampled))
    for made, own_rows in zip(sampled.values(), samples, strict=True):
        made["sample"] = own_rows
    return {
        "name": found.data["name"],
        "rows": found.context.rows,
        "isOneList": found.is_one_list,
        "nUnlisted": len(found) - n_listed(found),
        "stores": held,
        "limits": {"findings": SAMPLED, "rows": stores.ROWS, "megabytes": stores.ROOM / 1e6},
        "lists": (_ranked if found.is_one_list else _by_kind)(found, sections),
        "sections": sections,
        "usual": _usual(found, used),
        "subjects": [[label, item is None] for label, item in used.places],
    }


class _Used:
    """The page's own list of the columns and items that its findings are about."""

    def __init__(self) -> None:
        self.places: dict[tuple[str, int | None], int] = {}

    def sides(self, subjects: Iterable[Mention]) -> Json:
        sides: Json = {"conditions": [], "outcomes": []}
        for one in subjects:
            place = self.places.setdefault(one[:2], len(self.places))
            sides["outcomes" if one.is_outcome else "conditions"].append(place)
        return sides


def _by_kind(found: Result, sections: list[Json]) -> list[Json]:
    lists = []
    for i, (section, own) in enumerate(zip(found.sections, sections, strict=True)):
        is_open = found.is_verdict or section.frame.is_empty()
        lists.append(
            {
                "title": own["title"],
                "tells": own["tells"],
                "members": [(i, place) for place in range(len(own["findings"]))],
                "empty": section.when_empty,
                "notes": own.pop("cut") + (_plain_notes(section) if is_open else []),
            }
        )
    return lists


def _ranked(found: Result, sections: list[Json]) -> list[Json]:
    """A scan is one list across the kinds, and then what is only the table's structure."""
    order = sorted(
        (rank, is_plain, (i, place))
        for i, section in enumerate(sections)
        for place, (rank, is_plain) in enumerate(section.pop("order"))
    )
    best, rest = (
        [one for _, is_plain, one in order if bool(is_plain) == own] for own in (False, True)
    )
    stopped = (one.description.title for one in found.sections if one.was_stopped)
    lists = [
        {
            "title": "What stands out",
            "tells": "only the most telling",
            "members": best,
            "empty": "Nothing stands out." if rest else "Nothing found.",
            "notes": [f"{title}: Not finished. The search was too large." for title in stopped],
        },
        {
            "title": "Plain structure",
            "tells": "true, and hardly news",
            "members": rest,
            "notes": [],
        },
    ]
    return lists[: 1 + bool(rest)]


def _plain_notes(section: Section) -> list[str]:
    """Give the notes that name no option. Those are worded alike for the command and for Python."""
    both = zip(*map(section.worded_notes, (Interface.COMMAND, Interface.PYTHON)), strict=True)
    return [note for note, in_python in both if note == in_python]


def _usual(found: Result, used: _Used) -> Json | None:
    """Draw the commonest items. Each leads to its findings, if it has any."""
    if (data := found.dataset) is None or found.is_verdict:  # check keeps only its own items
        return None
    if not (ids := overviews.commonest_items(data, found.allowed.rows)):
        return None
    picture: Json = plain(overviews.commonest(data, found.items, ids))
    for bar, item in zip(picture["bars"], ids, strict=True):
        bar["subject"] = used.places.get((bar.get("label", ""), item))
    return picture
