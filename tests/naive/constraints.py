"""Apply a constraint to rows one at a time, from its saved fields. Rows are dicts of cells."""

import math
import operator
from collections import Counter
from datetime import date, datetime, timedelta
from typing import NamedTuple

from tests.naive import bad_cells

COMPARE = {
    "<=": operator.le, "<": operator.lt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne,
}  # fmt: skip


class Outcome(NamedTuple):
    count: int
    broken_count: int
    rows: set  # places of those that break it, or that it is about
    undecided_count: int = 0


def number(cell):
    """Dates count in days."""
    if isinstance(cell, date):
        moment = cell if isinstance(cell, datetime) else datetime(cell.year, cell.month, cell.day)
        return (moment - datetime(1970, 1, 1)) / timedelta(1)
    return cell


def known(finding, rows):
    """Give the place and the cells of each row that has all its columns."""
    skipped = {(one["column"], one["value"]) for one in finding["skipped"]}
    for place, row in enumerate(rows):
        cells = [(name, row[name]) for name in finding["columns"]]
        if all(cell is not None and (name, cell) not in skipped for name, cell in cells):
            yield place, [number(cell) for _, cell in cells]


def votes(finding, rows):
    """Give the places of the rows that obey a dependency, that break it, and that are undecided."""
    groups, obeying, broken, undecided = {}, set(), set(), set()
    for place, (*determinant, value) in known(finding, rows):
        groups.setdefault(tuple(determinant), {})[place] = value
    for group in (one for one in groups.values() if len(one) > 1):
        usual, times = Counter(group.values()).most_common(1)[0]
        if times * 3 < len(group) * 2:
            undecided |= set(group)
        elif (times, len(group)) == (2, 3):  # too close a vote to blame one row
            broken |= set(group)
        else:
            obeying |= {place for place, value in group.items() if value == usual}
            broken |= {place for place, value in group.items() if value != usual}
    return obeying, broken, undecided


def dependency(finding, rows):
    """A row is broken if it is so in any of the columns that the first decides."""
    obeying, broken, undecided = votes(finding, rows)
    for name in finding["also"]:
        _, wrong, unsettled = votes({**finding, "columns": [finding["columns"][0], name]}, rows)
        broken, undecided = broken | wrong, undecided | unsettled
    undecided -= broken
    return Outcome(len(obeying - broken - undecided), len(broken), broken, len(undecided))


def formula(finding, rows):
    parts = finding["formula"]

    def value_of(xs):
        total = parts["offset"] + sum(w * x for w, x in zip(parts["weights"], xs, strict=True))
        product = math.prod(x**p for x, p in zip(xs, parts["powers"], strict=True))
        return parts["factor"] * product * total ** parts["sum_power"]

    count, broken = 0, set()
    for place, (result, *xs) in known(finding, rows):
        try:
            value = value_of(xs)
        except ZeroDivisionError:
            continue
        allowed = parts["tolerance"] + parts["relative"] * abs(value) + parts["steps"][0] / 2
        for i, step in enumerate(parts["steps"][1:]):
            allowed += abs(value_of([*xs[:i], xs[i] + step / 2, *xs[i + 1 :]]) - value)
        if abs(result - value) > allowed + 1e-9:
            broken.add(place)
        else:
            count += 1
    return Outcome(count, len(broken), broken)


def order(finding, rows):
    pairs = dict(known(finding, rows))
    if finding["dates"] == "days":
        pairs = {place: list(map(math.floor, pair)) for place, pair in pairs.items()}
    broken = {place for place, pair in pairs.items() if not COMPARE[finding["relation"]](*pair)}
    return Outcome(len(pairs) - len(broken), len(broken), broken)


def unknown(finding, rows):
    names, given, every, some = finding["columns"], finding["given"], set(), set()
    for place, row in enumerate(rows):
        truths = [row[name] is None for name in names]
        if finding["relation"] == "known":
            truths[-1] = not truths[-1]
        elif finding["relation"] != "together":
            cell = row[names[-1]]
            edge = given if isinstance(cell, str | None) else float(given)
            truths[-1] = cell is not None and COMPARE[finding["relation"]](cell, edge)
        if all(truths):
            every.add(place)
        elif truths[0] if finding["relation"] == "together" else any(truths):
            some.add(place)
    return Outcome(len(every), len(some), every)


def placeholder(finding, rows):
    code, names = float(finding["given"]), finding["columns"]
    places = {place for place, row in enumerate(rows) if code in [row[name] for name in names]}
    return Outcome(len(places), len(places), places)


def duplicate(finding, rows):
    keys = [tuple(row[name] for name in finding["columns"]) for row in rows]
    times = Counter(keys)
    places = {place for place, key in enumerate(keys) if times[key] > 1 and key != (None,)}
    return Outcome(len(places), len(places), places)


def outcome(finding, rows):
    if finding["form"] in ("format", "range"):
        good, bad = bad_cells.judged(finding, rows)
        return Outcome(len(good), len(bad), bad)
    forms = dependency, formula, order, unknown, placeholder, duplicate
    return {form.__name__: form for form in forms}[finding["form"]](finding, rows)
