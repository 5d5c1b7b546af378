"""The figures that are followed from batch to batch, and how far each must move to matter."""

from typing import Literal, NamedTuple

UP, DOWN, EITHER = (1,), (-1,), (1, -1)


class Check(NamedTuple):
    form: str
    statistic: Literal["rows", "share", "mean", "extreme"]
    directions: tuple[int, ...]  # in which a move is a fault
    # The least move that matters. For rows it is a share of them, for a mean it is in standard
    # deviations of the rows, and for an extreme it is a share of the column's span.
    least: float
    says: str = ""  # of the rows in a share. `{0}` is its column, and `{1}` a value
    quotes: bool = False  # its sentence is followed by some of the cells

    @property
    def is_strict(self) -> bool:
        """Whether one row is enough, where a long history has none."""
        return self.least == 0


# In the order in which they are told. A share of a column is of the rows where it is known.
CHECKS = {
    "stray": Check("type", "share", UP, 0, "{0} is not a {kind}", True),
    "impossible": Check("range", "share", UP, 0, "{0} is a number that no {kind} has", True),
    "stored as text": Check("type", "share", UP, 0.5, "{0} is stored as text"),
    "shape": Check("format", "share", UP, 0.01, "{0} is not written in its usual way", True),
    "same": Check("repeats", "share", UP, 0),
    "seen rows": Check(
        "repeats", "share", UP, 0.05, "Dates and keys aside, an earlier batch has {rows}"
    ),
    "stale": Check(
        "freshness", "share", UP, 0.1, "{0} is no later than {latest}, the history's last,"
    ),
    "far": Check("freshness", "share", UP, 0, "{0} is far from the rest of the batch", True),
    "copies": Check("repeats", "share", UP, 0.02, "The batch has another copy of {rows}"),
    "seen key": Check("repeats", "share", UP, 0, "{0} has a value of an earlier batch"),
    "seen label": Check("repeats", "share", UP, 0.3, "{0} has a value of an earlier batch"),
    "key copies": Check("repeats", "share", UP, 0, "{0} repeats that of another row"),
    "blank": Check("blanks", "share", UP, 0.02, "{0} is blank"),
    "blank alone": Check("blanks", "share", UP, 0.02),
    "decorated": Check("format", "share", UP, 0.01, "{0} is more than a plain number", True),
    "capitals": Check("format", "share", UP, 0.2, "{0} is all in capitals"),
    "lower case": Check("format", "share", UP, 0.2, "{0} is all in lower case"),
    "no letters": Check("format", "share", UP, 0.1, "{0} has no letters"),
    "commonest": Check("mix", "share", UP, 0.2, "{0} is {1}"),
    "heap": Check("mix", "share", UP, 0.05, "{0} is {1}"),
    "negative": Check("range", "share", UP, 0, "{0} is negative"),
    "zero": Check("range", "share", UP, 0.1, "{0} is 0"),
    "size": Check("level", "mean", EITHER, 0.4),
    "highest": Check("range", "extreme", UP, 0.25),
    "lowest": Check("range", "extreme", DOWN, 0.25),
    "level": Check("level", "mean", EITHER, 0.4),
    "new": Check("new", "share", UP, 0.03, "{0} has a new value", True),
    "filled": Check("blanks", "share", DOWN, 0.1, "{0} is blank"),
    "whole": Check("format", "share", EITHER, 0.3, "{0} is a whole number"),
    "length": Check("format", "mean", EITHER, 0.5),
    "rows": Check("volume", "rows", EITHER, 0.2),
    "ends": Check("volume", "extreme", DOWN, 0.1),
    "starts": Check("volume", "extreme", UP, 0.1),
    "vanished": Check("vanished", "share", DOWN, 0.03, "{0} is {1}"),
    "value": Check("mix", "share", EITHER, 0.15, "{0} is {1}"),
    "breach": Check(
        "constraint", "share", UP, 0.01, "{columns[0]} is not what goes with {columns[1]}"
    ),
}


FORMS = ("columns", *dict.fromkeys(one.form for one in CHECKS.values()), "rule")


class Key(NamedTuple):
    """Names one series of figures."""

    check: str
    columns: tuple[str, ...] = ()  # none for the batch as a whole
    value: str = ""  # a category, or the form of a constraint
