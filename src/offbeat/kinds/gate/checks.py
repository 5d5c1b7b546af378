"""The figures that are followed from batch to batch, and how far each must move to matter."""

from typing import Literal, NamedTuple

UP, DOWN, EITHER = (1,), (-1,), (1, -1)


class Check(NamedTuple):
    form: str
    statistic: Literal["rows", "share", "mean", "extreme"]
    directions: tuple[int, ...]  # in which a move is a fault
    # The least move that matters. For rows it is a share of them, for a mean it is in standard
    # deviations of the rows, and for an extreme it is a share of the way from mean to record.
    # With 0, one row is enough where a long history has none.
    least: float
    says: str = ""  # of the rows in a share. `{0}` is its column, and `{1}` a value
    quotes: bool = False  # its sentence is followed by some of the cells
    is_of_mix: bool = False  # it moves when other rows come, though no cell is wrong
    times: float = 1  # by which a mean must move too


def _fault(form: str, least: float, says: str = "", *, quotes: bool = False) -> Check:
    return Check(form, "share", UP, least, says, quotes)


def _share(form: str, directions: tuple[int, ...], least: float, says: str) -> Check:
    return Check(form, "share", directions, least, says, form == "new", is_of_mix=True)


def _mean(form: str, times: float) -> Check:
    return Check(form, "mean", EITHER, 0.4, is_of_mix=True, times=times)


# In the order in which they are told. A share of a column is of the rows where it is known.
CHECKS = {
    "stray": _fault("type", 0, "{0} is not a {kind}", quotes=True),
    "impossible": _fault("range", 0, "{0} is a number that no {kind} has", quotes=True),
    "stored as text": _fault("type", 0.5, "{0} is stored as text"),
    "shape": _fault("format", 0.01, "{0} is not written in its usual way", quotes=True),
    "same": _fault("repeats", 0),
    "seen rows": _fault("repeats", 0.05, "Dates and keys aside, an earlier batch has {rows}"),
    "stale": _fault("freshness", 0.1, "{0} is no later than {latest}, where the history ends,"),
    "far": _fault("freshness", 0, "{0} is far from the rest of the batch", quotes=True),
    "outside": _fault(
        "freshness", 0.05, "{0} is of another period than most of the batch", quotes=True
    ),
    "copies": _fault("repeats", 0.02, "The batch has more than one copy of {rows}"),
    "seen key": _fault("repeats", 0, "{0} has a value of an earlier batch"),
    "seen label": _fault("repeats", 0.3, "{0} has a value of an earlier batch"),
    "key copies": _fault("repeats", 0, "{0} repeats that of another row"),
    "blank": _fault("blanks", 0.02, "{0} is blank"),
    "decorated": _fault("format", 0.01, "{0} is more than a plain number", quotes=True),
    "padded": _fault("format", 0.1, "{0} has spaces round it"),
    "capitals": _fault("format", 0.2, "{0} is all in capitals"),
    "lower case": _fault("format", 0.2, "{0} is all in lower case"),
    "no letters": _fault("format", 0.1, "{0} has no letters"),
    "commonest": _share("mix", UP, 0.2, "{0} is {1}"),
    "heap": _share("mix", UP, 0.05, "{0} is {1}"),
    "negative": _fault("range", 0, "{0} is negative"),
    "zero": _share("range", UP, 0.1, "{0} is 0"),
    "ends": Check("volume", "extreme", DOWN, 0.2),
    "size": _mean("level", 1.5),
    "highest": Check("range", "extreme", UP, 0.35),
    "lowest": Check("range", "extreme", DOWN, 0.35),
    "level": _mean("level", 1.001),
    "new": _share("new", UP, 0.03, "{0} has a new value"),
    "filled": _share("blanks", DOWN, 0.1, "{0} is blank"),
    "whole": _share("format", EITHER, 0.3, "{0} is a whole number"),
    "length": _mean("format", 1.2),
    "rows": Check("volume", "rows", EITHER, 0.1),
    "starts": Check("volume", "extreme", UP, 0.2),
    "vanished": _share("vanished", DOWN, 0.03, "{0} is {1}"),
    "value": _share("mix", EITHER, 0.15, "{0} is {1}"),
    "blank alone": _fault("blanks", 0.02),
    "breach": _fault("constraint", 0.01, "{columns[0]} is not what goes with {columns[1]}"),
}
FORMS = ("columns", *dict.fromkeys(one.form for one in CHECKS.values()), "rule")


class Key(NamedTuple):
    """Names one series of figures."""

    check: str
    columns: tuple[str, ...] = ()  # none for the batch as a whole
    value: str = ""  # a category, or the form of a constraint
