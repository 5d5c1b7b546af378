"""Read a user's own rule, such as `age>60, not smoker=yes -> risk=low`."""

import re

from offbeat.data.items import Item
from offbeat.engine.minable import Minable
from offbeat.errors import OptionError, suggest
from offbeat.kinds.base.conditions import FORM, SIGN, SPELLINGS, Conditions
from offbeat.kinds.constraints.cells import without_numbers
from offbeat.options.values import whole_text
from offbeat.reading.records import same_column

_ARROW = re.compile(r"\s*(?:->|=>|→)\s*")


def has_arrow(text: str) -> bool:
    return _ARROW.search(text) is not None


def parse_comparison(text: str, data: Minable) -> tuple[str, str, str]:
    """Read `shipped>=ordered` as two columns with `<=`, `<`, `=` or `!=` between them."""
    whole_text("The rule", text)
    kinds = {column.name: column.kind for column in data.columns if data.sort.has_cells}
    problem = OptionError(f"{text!r} has no arrow. {FORM}")
    for sign in re.finditer(SIGN, text):  # a column's name may hold one too
        sides = text[: sign.start()].strip(), text[sign.end() :].strip()
        a, b = (same_column(side, list(kinds)) for side in sides)
        if a is None or b is None:
            if a or b:
                other = sides[b is None]
                what = f"{text!r} has no arrow, and {other!r} is not a column."
                problem = OptionError(f"{what} {suggest(other, kinds)} {FORM}")
            continue
        relation = SPELLINGS.get(sign[1], sign[1])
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
    raise problem


def parse_claim(text: str, data: Minable) -> tuple[list[Item], list[Item]]:
    """Give the conditions on each side of the arrow."""
    whole_text("The rule", text)
    reader, problem = Conditions(data), OptionError(f"{text!r} has no arrow. {FORM}")
    # A value may hold an arrow too (`income=>50K`), so take the first split that can be read.
    arrows = sorted(_ARROW.finditer(text), key=lambda arrow: "=" in arrow[0])
    for i, arrow in enumerate(arrows):
        try:
            left, right = reader.side(text[: arrow.start()]), reader.side(text[arrow.end() :])
        except OptionError as error:
            problem = problem if i else error
            continue
        for item in set(left) & set(right):
            raise OptionError(f"{item.name!r} is on both sides of the rule.")
        return left, right
    raise problem
