"""What the roles of columns mean for a run: its unit, its gaps, and what its values leave out."""

import numpy as np

from offbeat.data.bins import Range
from offbeat.data.items import Item, gap
from offbeat.data.variables import Variable, tallied
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.errors import OptionError
from offbeat.options.option import Options
from offbeat.reading.options import columns_named
from offbeat.text.messages import Message, OnCases, Text
from offbeat.text.wording import counted, number, some


def unit_of(data: Minable, options: Options) -> tuple[str, ...]:
    """Give the user's unit, else the account, else the schema's, if the run tests anything."""
    get, names = options.get, [column.name for column in data.columns]
    if get("unit") is not None and get("no_unit"):
        raise OptionError(Message("Give {--unit} or {--no-unit}, not both."))
    if get("unit") is not None and not names:
        raise OptionError(Message("{--unit} needs a column, and plain baskets have none."))
    given = columns_named("unit", get("unit"), names)
    if get("no_unit", True) or not names:
        return ()
    if given := given or columns_named("by", get("by"), names):
        return tuple(given)
    if get("all") and not get("holdout"):
        return ()
    return () if data.schema["unit"] == data.keys else data.schema["unit"]


def notes_on(unit: tuple[str, ...], options: Options) -> tuple[Text, ...]:
    if not unit or (options.get("all") and not options.get("holdout")):
        return ()
    template = "Tests count each {unit} as one case, and not each row ({--unit}, {--no-unit})."
    return (OnCases(Message(template, unit=some(unit))),)


def gap_items(data: Minable, earlier: str, later: str) -> list[Item]:
    """Split the time between two dates into ranges, as a column of numbers is split."""
    values, counts = tallied(gap(data.overview(), later, earlier))
    variable = Variable(later, "duration", "gap", since=earlier)
    variable = variable.discretised(values, counts, data.options.get("bins"))
    if bins := variable.bins:
        spans = [bins.bounds(int(place)) for place in np.unique(bins.place(values))]
    else:
        spans = [Range(x, True, x, True) for x in values.tolist()]
    return [variable.item(one) for one in spans if len(spans) > 1]


def notes_on_returns(data: Minable, column: str | None, run: Run) -> list[str]:
    """Say what `value` makes of the lines of long data that are no purchase."""
    if column is None or not data.keys:
        return []
    templates = (
        "Values are net of {lines} of returns, whose {column} comes to {total}.",
        "No value includes {lines} in no basket, such as returns on a receipt of their own. "
        "Their {column} comes to {total}.",
    )
    sums = data.merged(lambda part, _: part.other_lines(column), run).tolist()
    return [
        text.format(lines=counted(int(n), "line"), column=column, total=number(round(total, 2) + 0))
        for text, (n, total) in zip(templates, sums, strict=True)
        if n
    ]
