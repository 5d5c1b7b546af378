"""The groups within which a link is tested again: a third column's, or the sizes of baskets."""

import numpy as np

from offbeat.data.groupings import ByItem, ByLength, BySize, ByVariable, Grouping
from offbeat.data.items import Subject
from offbeat.data.letters import position_in
from offbeat.data.variables import Variable
from offbeat.engine.minable import Minable
from offbeat.kinds.base.scope import Scope

# A number is held fixed in up to so many ranges, each with about so many rows or more.
_MOST_RANGES, _FEWEST_RANGES, _ROWS = 40, 4, 30
_MOST_FLAGS = 50
_FEWEST_ITEMS = 10  # with fewer, the size of a basket says little but which of them it holds


def subjects_of(scope: Scope) -> list[Subject]:
    """Give the variables that may be mined, and each column of dates as a whole too."""
    items, schema = scope.data.items, scope.data.overview().schema
    variables = np.unique(items.variable[scope.allowed]).tolist()
    used = (items.subjects[one] for one in variables if one in items.subjects)  # no event has one
    subjects = (one for name, part in used for one in ((name, None), (name, part)))
    strings = {(one.name, None) for one in scope.data.columns if one.letters}
    return [s for s in dict.fromkeys(subjects) if not (s in strings or schema[s[0]].is_nested())]


def third_columns(scope: Scope) -> list[Grouping]:
    """Give every way to hold something fixed. The unit is none: it fixes far too much."""
    if scope.data.sort.sizes_vary:
        # A narrow matrix is a table of flags, and each is a column like any other.
        names = scope.data.items.names.filter(scope.allowed & scope.data.sort.mines_columns)
        sizes: list[Grouping] = [BySize()] if len(scope.data.items) >= _FEWEST_ITEMS else []
        return [*sizes, *(map(ByItem, names) if len(names) <= _MOST_FLAGS else ())]
    subjects = (one for one in subjects_of(scope) if one[0] not in scope.unit)
    lists = scope.data.items.frame.filter(scope.allowed, "multivalued")["column"].unique().sort()
    return [*(strata_of(scope.data, subject) for subject in subjects), *map(ByLength, lists)]


def third_named(data: Minable, name: str) -> Grouping | None:
    """Give the one of `third_columns` that a finding names, if the data has it."""
    if data.sort.sizes_vary:
        return BySize() if name == BySize.name else ByItem(name)
    table = data.overview()
    for column, dtype in table.schema.items():
        if dtype.is_nested() and ByLength(column).name == name:
            return ByLength(column)
        if column == name and not dtype.is_nested():
            return strata_of(data, (name, None))
    parts = (one for one in data.items.subjects.values() if one[1])
    named = (one for one in parts if variable_of(data, one).subject == name)
    return next((strata_of(data, one) for one in named), None)


def strata_of(data: Minable, subject: Subject) -> ByVariable:
    return grouping_of(data, subject, min(max(data.n_rows // _ROWS, _FEWEST_RANGES), _MOST_RANGES))


def grouping_of(data: Minable, subject: Subject, n_ranges: int) -> ByVariable:
    if position_in(subject[1]):  # Spark's overview may lack the far end of a long sequence
        letters = data.items.frame.filter(column=subject[0], part=subject[1])["value"].drop_nulls()
        return ByVariable(variable_of(data, subject), tuple(letters))
    if (key := ("grouping", subject, n_ranges)) not in data.memo:
        data.memo[key] = ByVariable.of(variable_of(data, subject), data.overview(), n_ranges)
    grouping: ByVariable = data.memo[key]
    return grouping


def variable_of(data: Minable, subject: Subject) -> Variable:
    name, part = subject
    if part == "gap":
        since = data.items.frame.filter(column=name, part=part)["since"][0]
        return Variable(name, "duration", part, since=since)
    if part:
        return Variable(name, part=part)
    column = next(column for column in data.columns if column.name == name)
    return Variable.of(column, data.overview().get_column(name).alias(""))
