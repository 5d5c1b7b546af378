"""Which findings a page lists, and what it says of the others."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.findings.result import BATCH, Result
from offbeat.findings.section import Section
from offbeat.text.messages import Interface, flag

LISTED = 10_000  # findings in all, since a page has to open at once and fit in an email
# A kind is ranked by the first of these that it has. The sign puts the best first.
_MEASURES = {"score": -1, "leverage": -1, "kulczynski": 1}


class Shortlist(NamedTuple):
    places: list[int]  # in its section, in the order of reading
    notes: list[str]


def n_listed(found: Result) -> int:
    """Count the findings that a report holds."""
    return sum(_shares(found))


def shortlists(found: Result) -> list[Shortlist]:
    lists = []
    for section, room in zip(found.sections, _shares(found), strict=True):
        total, notes = section.frame.height, _on_its_cut(section)
        order, which = _order(section, is_cut=room < total)
        if room < total:
            notes.append(
                f"This page lists {room:,} of the {total:,} findings: {which}. "
                "A .csv, .json or .parquet file holds them all."
            )
        lists.append(Shortlist(order[:room].tolist(), notes))
    return lists


def _shares(found: Result) -> list[int]:
    """Share the page among the sections; what a short one leaves goes to the long ones."""
    sizes = [section.frame.height for section in found.sections]
    room = LISTED
    for done, i in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        sizes[i] = min(sizes[i], room // (len(sizes) - done))
        room -= sizes[i]
    return sizes


def _order(section: Section, *, is_cut: bool) -> tuple[np.ndarray, str]:
    """Give the order of reading, and the words for what comes first in it.

    A long list is in the order of the search, and a list of every row in that of the source.
    """
    frame, kind = section.frame, section.description
    as_given = np.arange(frame.height)
    has_ordinary_rows = "flagged" in frame and not frame["flagged"].all()
    if not (is_cut or has_ordinary_rows):
        return as_given, ""
    if has_ordinary_rows and not frame["row"].is_sorted():
        return np.argsort(
            ~frame["flagged"].to_numpy(), kind="stable"
        ), "the flagged, then the first"
    if (chosen := section.parameters.get("rank_by")) and "verdict" not in frame:
        return as_given, f"the best by {chosen.replace('_', ' ')}"
    fields = kind.with_derived(frame.clear()).columns
    if (name := next((one for one in (*_MEASURES, kind.size) if one in fields), None)) is None:
        return as_given, "the first"
    sign = _MEASURES.get(name, -1)
    values = pl.concat(kind.with_derived(some)[name] for some in frame.iter_slices(BATCH))
    keys = [sign * values.cast(pl.Float64).to_numpy()]
    which = f"those with the {'highest' if sign < 0 else 'lowest'} {name.replace('_', ' ')}"
    if "verdict" in frame:
        keys.append((frame["verdict"] == "holds").to_numpy())
        which = f"those that do not hold, then {which}"
    return np.lexsort(keys), which


def _on_its_cut(section: Section) -> list[str]:
    """A note that offers `top` is about a list that was cut. A page's reader has no options."""
    top = flag("top").worded(Interface.COMMAND)
    notes = [note for note in section.worded_notes(Interface.COMMAND) if top in note]
    if not notes or section.frame.is_empty():
        return []
    sentences = [one for note in notes for one in re.split(r"(?<=\.) ", note)]
    rest = (re.search(r"the other [\d,]+ \w+", one) for one in sentences if top in one)
    facts = [one for one in sentences if top not in one] + [
        f"It lacks {it[0]}." for it in rest if it
    ]
    return [" ".join(["This list was cut short.", *facts])]
