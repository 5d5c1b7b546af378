"""Recognise the columns that belong together."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from offbeat.data.items import gap
from offbeat.reading.records import column_of
from offbeat.reading.schema.cells import Evidence, grouping_of
from offbeat.reading.text import words
from offbeat.stats.correlation import rank_correlations

Groups = tuple[tuple[str, ...], ...]

_COPY, _CLOSE_DATES = 0.99, 0.9  # rank correlations
_FEWEST_VALUES, _ROWS_EACH = 3, 2  # with fewer, two columns can agree one to one by chance
_CELLS = 4e9  # columns squared times rows, which takes a fraction of a second
_MOST_COMPARED = 1_000  # columns of numbers


def restating(seen: Evidence) -> Groups:
    """Group the labels that agree one to one, and the numbers that rise and fall together."""
    alike = defaultdict[bytes, list[str]](list)
    sizes = defaultdict[int, list[str]](list)
    for name in seen.named("category", "identifier", "text"):
        sizes[len(seen.values[name])].append(name)
    for size, names in sizes.items():
        if len(names) > 1 and _FEWEST_VALUES <= size <= seen.table.height / _ROWS_EACH:
            for name in names:
                alike[grouping_of(seen.cells[name])].append(name)
    # A date leads its group, since a number that follows it only counts the time.
    names = [*seen.named("date"), *seen.named("number")][:_MOST_COMPARED]
    copies: dict[str, str] = {}
    for a, b, r in _correlations(seen, names):
        if r >= _COPY and a not in copies and seen.columns[b].kind == "number":
            copies.setdefault(b, a)
    led = ([a, *(b for b in copies if copies[b] == a)] for a in dict.fromkeys(copies.values()))
    return tuple(tuple(one) for one in (*alike.values(), *led) if len(one) > 1)


def gaps(seen: Evidence) -> Groups:
    """Pair each date with the first that it follows closely."""
    since: dict[str, str] = {}
    for a, b, r in _correlations(seen, seen.named("date")):
        if r >= _CLOSE_DATES:
            earlier, later = (
                (b, a) if np.nanmedian(gap(seen.sample, b, a).to_numpy()) < 0 else (a, b)
            )
            if since.get(earlier) != later:
                since.setdefault(later, earlier)
    return tuple((earlier, later) for later, earlier in since.items())


def named_alike(seen: Evidence) -> Groups:
    """Group the columns whose headings share a word that most others lack."""
    users = defaultdict[str, list[str]](list)
    for name in seen.columns:
        for word in dict.fromkeys(words(name)):
            if len(word) > 2:
                users[word].append(name)
    most = max(2, len(seen.columns) / 2)
    return tuple(dict.fromkeys(tuple(one) for one in users.values() if 1 < len(one) <= most))


def _correlations(seen: Evidence, names: Sequence[str]) -> list[tuple[str, str, float]]:
    rows = seen.sample.gather_every(1 + int(len(names) ** 2 * seen.sample.height / _CELLS))
    return rank_correlations({name: column_of(rows, name) for name in names}, _CLOSE_DATES)
