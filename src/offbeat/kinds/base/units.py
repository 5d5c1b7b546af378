"""Settle which rows count as one case in a run's tests."""

from offbeat.engine.minable import Minable
from offbeat.errors import OptionError
from offbeat.options.option import Options
from offbeat.reading.columns.units import unit_of_baskets, unit_of_table
from offbeat.reading.options import columns_named
from offbeat.text.messages import Message, Text
from offbeat.text.wording import some


def unit_of(data: Minable, options: Options) -> tuple[str, ...]:
    """Give the user's unit, else the account, else the one that the data shows, if any."""
    get, names = options.get, [column.name for column in data.columns]
    if get("unit") is not None and get("no_unit"):
        raise OptionError(Message("Give {--unit} or {--no-unit}, not both."))
    if get("unit") is not None and not names:
        raise OptionError(Message("{--unit} needs a column, and plain baskets have none."))
    if "unit" not in options or get("no_unit") or not names:
        return ()
    for keyword in ("unit", "by"):
        if get(keyword):
            return tuple(columns_named(keyword, get(keyword), names))
    if get("all") and not get("holdout"):  # nothing is tested
        return ()
    if "unit" not in data.memo:
        if data.sort.has_cells:
            data.memo["unit"] = unit_of_table(data.overview(), data.columns)
        else:
            items = data.mined[len(data.keys) :]
            keys = (*data.keys, data.side) if data.keys and data.side else data.keys
            data.memo["unit"] = unit_of_baskets(data.overview(), keys, items)
    return tuple(filter(None, [data.memo["unit"]]))


def notes_on(unit: tuple[str, ...], options: Options) -> tuple[Text, ...]:
    if not unit or (options.get("all") and not options.get("holdout")):
        return ()
    template = "Tests count each {unit} as one case, and not each row ({--unit}, {--no-unit})."
    return (Message(template, unit=some(unit)),)
