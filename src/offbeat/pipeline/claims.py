"""Read a user's own rule, such as `age>60, not smoker=yes -> risk=low`."""

import re
from itertools import product

from offbeat.constraints.cells import TypedCells, without_numbers
from offbeat.constraints.constraint import Constraint
from offbeat.constraints.forms.condition import Clause, Condition
from offbeat.constraints.forms.order import Order
from offbeat.data.items import Item
from offbeat.engine.minable import Minable
from offbeat.errors import OptionError
from offbeat.kinds.base.conditions import (
    ARROW,
    FORM,
    QUOTED,
    Conditions,
    Demands,
    UntestableError,
    column_named,
    in_quotes,
    only,
    splits,
)
from offbeat.options.values import whole_text


def has_arrow(text: str) -> bool:
    """An arrow in a quoted name or value is none."""
    bare = re.sub(rf"^\s*{QUOTED}|(?<=[<>=≤≥≠])\s*{QUOTED}\s*(?:,|$)", "", text)
    return re.search(ARROW, bare) is not None


def parse_constraint(text: str, data: Minable) -> Constraint:
    """Read any rule on a table as one that every row should obey."""
    whole_text("The rule", text)
    if not has_arrow(text) and (comparison := _comparison(text, data)):
        return Order.between(TypedCells(data.overview(), data.columns), *comparison)
    reader, premises = Demands(data), list[Item]()
    if has_arrow(text):
        premises, items = parse_claim(text, reader)
    elif data.sort.has_cells and any(splits(text)):
        items = list(only(text, {one.text: one.items for one in reader.side(text)}))
    else:
        raise OptionError(f"{text!r} has no arrow, and is no condition on a column. {FORM}")
    return Condition.of(
        [Clause(item, reader.needs(item), item in premises) for item in [*premises, *items]]
    )


def _comparison(text: str, data: Minable) -> tuple[str, str, str] | None:
    """Read `shipped>=ordered` as two columns with `<=`, `<`, `=` or `!=` between them."""
    kinds = {column.name: column.kind for column in data.columns if data.sort.has_cells}
    readings = {}
    for before, relation, after in splits(text):
        a, b = (column_named(side, list(kinds)) for side in (before, after))
        if a and b:
            readings[f"{in_quotes(a)}{relation}{in_quotes(b)}"] = a, relation, b
    if not readings:
        return None
    a, relation, b = only(text, readings)
    types = [kinds[name] if kinds[name] in ("number", "date") else "text" for name in (a, b)]
    if not without_numbers(data, (a, b)):
        types = ["number"] * 2  # perhaps codes or identifiers
    if a == b:
        raise OptionError(f"{a!r} is on both sides of the comparison.")
    is_equality = relation in ("=", "!=")
    if is_equality and types[0] == "text" != types[1]:
        cells = TypedCells(data.overview(), data.columns)
        if not Clause(Item(a, a), types[1]).typed(cells).count():
            return None  # `status=shipped` names a value, though a column of dates has that name
    if types[0] != types[1] or (types[0] == "text" and not is_equality):
        raise UntestableError(
            f"Cannot compare {a!r} with {b!r}: both must hold numbers, or both dates. "
            "Two columns of text can only be equal or not."
        )
    return (b, relation.replace(">", "<"), a) if relation[0] in ">=!" else (a, relation, b)


def parse_claim(text: str, reader: Conditions) -> tuple[list[Item], list[Item]]:
    """Give the conditions on each side of the arrow."""
    whole_text("The rule", text)
    problems = []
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
