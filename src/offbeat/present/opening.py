"""The line or two that the terminal opens with."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from offbeat.engine.minable import Minable
from offbeat.reading.schema.recognising import overridden
from offbeat.text.messages import Text, joined
from offbeat.text.wording import counted, listed, quoted, with_options


def opening(data: Minable, roles: Collection[str], given: Mapping[str, Any]) -> Iterator[Text]:
    """Say what the data is and, for a table, which columns have these roles."""
    what = f"{data.name}: {_shape(data)}"
    yield f"{what}." if data.layout == "table" else with_options(what, "layout")
    if not roles or data.layout != "table":
        return
    schema, said = overridden(data.schema, given), []
    if "time" in roles:
        said.append(with_options(f"Time: {_named(schema['time'])}", "time"))
    if "outcome" in roles:
        out = set(given.get("exclude", ()))
        guessed = [one for one in schema["outcome"] if out.isdisjoint(schema.gaps.get(one, [one]))]
        outcomes = _named(given.get("target") or guessed[:1])
        if guessed[1:] and not given.get("target"):
            outcomes += f", then {_named(guessed[1:])}"
        said.append(with_options(f"Outcome: {outcomes}", "target"))
    yield joined(said)


def _shape(data: Minable) -> str:
    rows = counted(data.n_rows, data.sort.noun)
    if data.layout == "table":
        return f"a table of {rows} and {counted(len(data.columns) - bool(data.side), 'column')}"
    if data.layout == "log":
        templates = counted(data.overview()["template"].n_unique(), "template")
        return f"a log of {counted(data.n_rows, 'line')} with {templates}"
    if data.layout == "alignment":
        return f"an alignment of {rows}"
    noun = "distinct event" if data.sort.is_ordered else "distinct item"
    n_items = int(((data.item_counts > 0) & ~data.items.is_unknown).sum())
    return f"{rows} with {counted(n_items, noun)}"


def _named(names: Collection[str]) -> str:
    return listed([quoted(name, len(name)) for name in names]) if names else "none found"
