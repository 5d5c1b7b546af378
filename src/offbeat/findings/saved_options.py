"""Options are saved with the findings, and what the user typed in them may be a cell's value."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import or_
from typing import Any, TypeVar

import polars as pl

from offbeat.data.arrays import Bools
from offbeat.engine.running import Run
from offbeat.findings.aliases import Aliases
from offbeat.findings.description import WITHHELD
from offbeat.findings.identifying import identifying_in
from offbeat.findings.result import Result
from offbeat.reading.records import column_of, flatten, same_column
from offbeat.reading.text import as_text, tidy_cells

F = TypeVar("F", bound=Result)

_NAMING_ITEMS = ("target", "exclude", "item_count", "item_support")
_CONDITIONS = ("claim", "split")


def with_safe_options(found: F, aliases: Aliases, is_hidden: Bools) -> F:
    """Withhold from the options whatever `aliases` would take out of a finding.

    `is_hidden` marks the items that need an alias.
    """
    items = found.items
    hidden = items.frame.filter(is_hidden)
    columns = _columns_of(found)
    safe = {*items.names.filter(~is_hidden), *items.frame["column"], *columns}
    # Loaded findings keep few of their items, so a column's name gives a condition away too.
    telling = [*hidden["column"].drop_nulls().unique(), *aliases.nouns]
    values = hidden.select(pl.coalesce("value", "name")).to_series().unique().to_list()
    telling += values

    def cleared(parameters: Mapping[str, Any]) -> dict[str, Any]:
        given = [key for key in parameters if parameters[key] and telling]
        return {
            **parameters,
            **{key: _among(parameters[key], safe) for key in given if key in _NAMING_ITEMS},
            **{
                key: WITHHELD
                for key in given
                if key in _CONDITIONS and _tells(parameters[key], telling, columns)
            },
        }

    options = dict(found.data["options"])
    if cuts := options.get("cuts"):  # the items have the edges that a recount needs
        options["cuts"] = {
            name: edges if same_column(name, list(aliases.kept)) else [WITHHELD]
            for name, edges in cuts.items()
        }
    if "session" in options and _tells(options["session"].replace("\\", ""), values, columns):
        options["session"] = WITHHELD
    if missing := options.get("missing"):
        options["missing"] = list(dict.fromkeys(_placeholders(found, missing, aliases)))
    return replace(
        found,
        sections=tuple(replace(s, parameters=cleared(s.parameters)) for s in found.sections),
        parameters=cleared(found.parameters),
        data={**found.data, "options": options},
    )


def _columns_of(found: Result) -> list[str]:
    if found.dataset is not None:
        return found.dataset.source_columns
    return [name for key in ("columns", "left_out") for name in found.data.get(key, ())]


def _among(typed: Any, safe: Collection[str]) -> Any:
    """Keep of a list of the user's words, or of a mapping's keys, those that are safe."""
    if isinstance(typed, Mapping):
        return {key if key in safe else WITHHELD: value for key, value in typed.items()}
    return [word if word in safe else WITHHELD for word in typed]


def _tells(conditions: str, telling: Sequence[str], columns: Collection[str]) -> bool:
    """Whether a text has one of these as a whole word, and is more than a column's name."""
    text = re.sub(r"""(['"])\1""", r"\1", conditions.casefold())  # a quote may be doubled
    inside = (word for word in map(str.casefold, telling) if word in text)
    is_told = any(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text) for word in inside)
    return is_told and conditions not in columns


def _placeholders(found: Result, missing: Sequence[str], aliases: Aliases) -> Iterator[str]:
    """Give the texts of --missing that may be saved. A recheck reads new data with them.

    One that only columns of names hold is saved with those columns, so that it can still be
    withheld when the findings are loaded and have no cells to look at.
    """
    columns = _columns_of(found)
    named = identifying_in(found)
    for text in missing:
        ends = [at for at, letter in enumerate(text) if letter == "="]
        pairs = [(name, text[at + 1 :]) for at in ends if (name := same_column(text[:at], columns))]
        if not pairs and found.dataset is not None:
            holders = found.dataset.merged(partial(_holders, text), Run(1), merge=or_)
            if not any(aliases.keeps(name, text) and name not in named for name in holders):
                pairs = [(name, text) for name in columns if name in holders]
        for name, value in pairs:
            yield f"{name}={value if aliases.keeps(name, value) else WITHHELD}"
        if not pairs:
            yield text


def _holders(text: str, part: Any, _: Run) -> set[str]:
    """Name the source's columns that have this text in a cell."""

    def holds(cells: pl.Series) -> bool:
        values = flatten(cells)[1] if cells.dtype == pl.List else cells
        return bool((tidy_cells(as_text(values.unique())) == text).any())

    return {name for name in part.source.columns if holds(column_of(part.source, name))}
