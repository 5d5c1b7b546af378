"""Which rows obey plain conditions, a cell at a time."""

import operator

STRAY = "oops"
SIGNS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}


def truth(row, column, tests, negated):
    """Give True, False, None for unknown, or STRAY. `tests` are pairs of a sign and a value."""
    cell = row[column]
    if tests[0][1] == "?":
        return SIGNS[tests[0][0]](cell is None, True) != negated
    if cell in (None, STRAY):
        return cell
    return all(SIGNS[sign](cell, value) for sign, value in tests) != negated


def sorted_out(rows, conditions, premises=()):
    """Give the places of the rows that obey, and of those that break."""
    obeying, breaking = [], []
    for place, row in enumerate(rows):
        if all(truth(row, *one) in (True, STRAY) for one in premises):
            truths = [truth(row, *one) for one in conditions]
            if False in truths or STRAY in truths:
                breaking.append(place)
            elif None not in truths:
                obeying.append(place)
    return obeying, breaking
