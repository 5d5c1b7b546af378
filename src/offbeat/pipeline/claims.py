"""Read a user's own rule, such as `age>60, not smoker=yes -> risk=low`."""

import re
from itertools import product

from offbeat.constraints.cells import without_numbers
from offbeat.data.items import Item
from offbeat.engine.minable import Minable
from offbeat.errors import OptionError, suggest
from offbeat.kinds.base.conditions import (
    ARROW,
    FORM,
    QUOTED,
    Conditions,
    column_named,
    in_quotes,
    only,
    splits,
)
from offbeat.options.values import whole_text


def has_arrow(text: str) -> bool:
    """An arrow in the quoted name of a compared column is none."""
    bare = re.sub(rf"^\s*{QUOTED}|(?<=[<>=≤≥≠])\s*{QUOTED}\s*$", "", text)
    return re.search(ARROW, bare) is not None


def parse_comparison(text: str, data: Minable) -> tuple[str, str, str]:
    """Read `shipped>=ordered` as two columns with `<=`, `<`, `=` or `!=` between them."""
    whole_text("The rule", text)
    kinds = {column.name: column.kind for column in data.columns if data.sort.has_cells}
    problem, readings = OptionError(f"{text!r} has no arrow. {FORM}"), {}
    for before, relation, after in splits(text):
        a, b = (column_named(side, list(kinds)) for side in (before, after))
        if a and b:
            readings[f"{in_quotes(a)}{relation}{in_quotes(b)}"] = a, relation, b
        elif a or b:
            other = after if a else before
            what = f"{text!r} has no arrow, and {other!r} is not a column."
            problem = OptionError(f"{what} {suggest(other, kinds)} {FORM}")
    if not readings:
        raise problem
    a, relation, b = only(text, readings)
    types = {kinds[name] if kinds[name] in ("number", "date") else "text" for name in (a, b)}
    if not without_numbers(data, (a, b)):
        types = {"number"}  # perhaps codes or identifiers
    if a == b:
        raise OptionError(f"{a!r} is on both sides of the comparison.")
    if len(types) > 1 or (types == {"text"} and relation not in ("=", "!=")):
        raise OptionError(
            f"Cannot compare {a!r} with {b!r}: both must hold numbers, or both dates. "
            "Two columns of text can only be equal or not."
        )
    return (b, relation.replace(">", "<"), a) if relation[0] in ">=!" else (a, relation, b)


def parse_claim(text: str, data: Minable) -> tuple[list[Item], list[Item]]:
    """Give the conditions on each side of the arrow."""
    whole_text("The rule", text)
    reader, problems = Conditions(data), []
    readings: dict[str, tuple[tuple[Item, ...], tuple[Item, ...]]] = {}
    # A value may hold an arrow too, as `income=>50K` does. So the error is that of the likeliest.
    for arrow in sorted(re.finditer(ARROW, text), key=lambda arrow: "=" in arrow[0]):
        try:
            sides = reader.side(text[: arrow.start()]), reader.side(text[arrow.end() :])
        except OptionError as problem:
            problems.append(problem)
            continue
        readings |= {f"{x.text} -> {y.text}": (x.items, y.items) for x, y in product(*sides)}
    if not readings:
        raise problems[0] if problems else OptionError(f"{text!r} has no arrow. {FORM}")
    left, right = (list(dict.fromkeys(items)) for items in only(text, readings))
    for item in set(left) & set(right):
        raise OptionError(f"{item.name!r} is on both sides of the rule.")
    return left, right
