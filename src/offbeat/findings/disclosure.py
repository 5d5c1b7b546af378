"""What of the source enters a saved file. Every format is written from `disclosed`.

Source rows have the `Allowed` columns alone. A quoted value of any other column gives way to an
alias, such as "account 17". Without rows, so does every value that names a person or an account.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import polars as pl

from offbeat.arrays import Bools
from offbeat.dataset import Dataset
from offbeat.findings.identifying import PERHAPS, SAMPLE, SURELY, identifying_columns
from offbeat.findings.kinds import kind_named
from offbeat.findings.kinds.outliers import MARKED
from offbeat.findings.section import Section
from offbeat.items import Item, Items
from offbeat.quoting import ACCOUNT, reworded
from offbeat.reading.identity import identifies, is_contact
from offbeat.reading.wording import some

if TYPE_CHECKING:
    from offbeat.findings.result import Findings

F = TypeVar("F", bound="Findings")

_NAMING_ITEMS = ("target", "exclude", "item_count", "item_support")  # parameters
_WITHHELD = "..."
_NO_REASON = "the reason would name a person or an account, and is left out"


def disclosed(found: F, numbers: Iterable[int] | None = None) -> F:
    """Give findings as a file may hold them. Aliases count from 1, or take these `numbers`."""
    if found.dataset is None:  # loaded or without rows, so this was done before
        return found
    return _aliased(found, _Aliases(found, {}, iter(numbers or count(1))), rows=True)


def anonymous(found: F) -> F:
    """Give findings with no source rows, and no value that names a person or an account."""
    if "aliases" in found.data:
        return found
    identifying = identifying_in(found, thorough=True)
    lifted = (name for name in found.allowed.shown if identifying.get(name) == PERHAPS)
    hidden = {name: identifying[name] for name in identifying.keys() - set(lifted)}
    aliases = _Aliases(found, hidden, count(1), contacts=True)
    bare = _aliased(found, aliases, rows=False)
    used = found.used_items()
    names = bare.items.names.gather(used[aliases.items[used]]).to_list()
    data = {**found.data, "identifying": dict(sorted(hidden.items())), "aliases": names}
    if "columns" not in found.data:  # the first release saved notes that quote cells and titles
        data["notes"] = data["notes"][:1]
    return replace(bare, data=data, dataset=None)


def identifying_in(found: Findings, *, thorough: bool = False) -> dict[str, str]:
    """Name the quoted columns that identify. Only if `thorough` is a cluster asked for rows."""
    dataset, items = found.dataset, found.items
    if dataset is None and "identifying" in found.data:
        return dict(found.data["identifying"])
    sample = pl.DataFrame()
    if (
        dataset is not None
        and dataset.layout == "table"
        and (thorough or isinstance(dataset, Dataset))
    ):
        sample = dataset.sample(SAMPLE)
    if dataset is not None and dataset.layout == "long":
        column = dataset.mined[len(dataset.keys)]
        return {column: SURELY} if identifies(column, items.names) else {}
    names = [*items.frame["column"].drop_nulls().unique(maintain_order=True)]
    if found.data["layout"] == "table":  # loaded outliers have no items
        blamed = (s.frame["column"] for s in found.sections if "column" in s.frame.columns)
        names += [*found.allowed.rows, *(n for c in blamed for n in c.drop_nulls().unique())]
    return identifying_columns(names, items, sample, _accounts(found))


def summary(found: Findings, *, with_rows: bool) -> str:
    """Say what of the source a file holds. Only a report is `with_rows`."""
    aliased = list(found.data["identifying"]) if "aliases" in found.data else []
    with_rows = with_rows and isinstance(found.dataset, Dataset)
    columns = [*found.allowed.rows, *sorted(found.allowed.sentences - {*found.allowed.rows})]
    if not with_rows:
        columns = [name for name in columns if name not in found.allowed.shown]
    what = (
        "sample rows and the values that findings quote"
        if with_rows
        else "no rows, only the values that findings quote"
    )
    text = f"Of the source it holds {what}"
    if found.data["layout"] != "baskets" and (columns := [n for n in columns if n not in aliased]):
        text += f", from {some(columns, 12)}"
    if aliased:
        return f"{text}. Aliases stand for the values of {some(aliased, 12)}."
    if with_rows:
        return f"{text}. --show adds a column, and --no-rows leaves rows and names out."
    return f"{text}."


def _accounts(found: Findings) -> list[str]:
    return [name for section in found.sections for name in section.parameters.get("by") or ()]


class _Aliases:
    """Gives each value that a file may not hold a number, the same wherever it is quoted."""

    def __init__(
        self, found: Findings, identifying: Mapping[str, str], numbers: Iterator[int],
        *, contacts: bool = False,
    ) -> None:  # fmt: skip
        self._numbers, self._given = numbers, dict[tuple[str, str], str]()
        self.identifying = identifying
        frame, accounts = found.items.frame, set(_accounts(found))
        # Loaded findings hold only what was allowed when they were saved.
        quotable = (
            found.allowed.sentences if found.dataset is not None else {*frame["column"], *accounts}
        )
        self.open = {name for name in quotable if name and name not in identifying}
        if accounts <= self.open:
            self.open.add(ACCOUNT)
        column = frame["column"]
        of_baskets = found.data["layout"] == "long" and bool(identifying)
        plain = (is_contact(found.items.labels) & contacts) | of_baskets
        hidden = (~column.is_in(list(self.open))).zip_with(column.is_not_null(), plain)
        self.items: Bools = hidden.to_numpy() & ~found.items.is_unknown

    def word(self, column: str, text: str) -> str:
        return text if column in self.open else self._alias(column, text)

    def item(self, item: Item) -> Item:
        ranged = item.closed is not None and item.low != item.high
        text = item.name if ranged else item.value or item.name
        alias = self._alias(item.column or ACCOUNT, text, "range" if ranged else None)
        name = "not " * item.negated + (f"{item.column}={alias}" if item.column else alias)
        return Item(name, item.column, value=alias, negated=item.negated)

    def _alias(self, column: str, text: str, noun: str | None = None) -> str:
        if (column, text) not in self._given:
            noun = noun or (SURELY if column == ACCOUNT else self.identifying.get(column, PERHAPS))
            self._given[column, text] = f"{noun} {next(self._numbers)}"
        return self._given[column, text]


def _aliased(found: F, aliases: _Aliases, *, rows: bool) -> F:
    items = found.items
    used = found.used_items() if aliases.items.any() else np.empty(0, np.int64)
    if len(hidden := used[aliases.items[used]]):
        new = Items.of(aliases.item(items[i]) for i in hidden).frame
        places = np.arange(len(items))
        places[hidden] = len(items) + np.arange(len(hidden))
        items = Items(pl.concat([items.frame, new])[places])

    def parameters(given: Mapping[str, Any]) -> Mapping[str, Any]:
        if rows or not (aliases.items.any() or aliases.identifying):
            return given
        safe = {*found.items.names.filter(~aliases.items), *found.items.frame["column"]}
        typed = {key: _among(given[key], safe) for key in _NAMING_ITEMS if given.get(key)}
        return {
            **given,
            **typed,
            **({"claim": _WITHHELD} if len(hidden) and "claim" in given else {}),
        }

    def section(one: Section) -> Section:
        frame = one.frame
        if one.kind == "outliers":
            frame = _outliers(found, frame, aliases, rows=rows)
        if found.described and frame.height and (len(hidden) or not frame.equals(one.frame)):
            text = kind_named(one.kind).describe(frame, items)["text"]
            if one.kind == "outliers":  # a file does not say whether they are rows or baskets
                text = frame["text"].str.extract(r"^(\S+)") + text.str.replace(r"^\S+", "")
            frame = frame.with_columns(text=text)
        return replace(one, frame=frame, parameters=parameters(one.parameters))

    sections = tuple(map(section, found.sections))
    return replace(found, sections=sections, items=items, parameters=parameters(found.parameters))


def _among(typed: Any, safe: set[str]) -> Any:
    """Keep of a list of the user's words, or of a mapping's keys, those that are safe."""
    if isinstance(typed, Mapping):
        return {key if key in safe else _WITHHELD: value for key, value in typed.items()}
    return [word if word in safe else _WITHHELD for word in typed]


def _outliers(
    found: Findings, frame: pl.DataFrame, aliases: _Aliases, *, rows: bool
) -> pl.DataFrame:
    keys = found.dataset.keys if found.dataset is not None else ()
    if not (rows and aliases.open.issuperset(keys)):
        frame = frame.drop("basket", strict=False)
    marked = {field: MARKED + field for field in ("reasons", "peers") if MARKED + field in frame}
    if marked and found.data["layout"] == "table":
        if not rows or ACCOUNT not in aliases.open:  # no other column is judged and not allowed
            frame = frame.with_columns(
                pl.Series(
                    field, reworded(frame[column].to_list(), aliases.word), frame[column].dtype
                )
                for field, column in marked.items()
            )
    elif words := [*found.items.labels.filter(aliases.items), *aliases.identifying]:
        frame = _without(frame, words)
    if "peers" in frame.columns and not rows:
        form = pl.col("peers").struct["form"]
        drawn = (form == "histogram") & pl.col("column").is_in(list(aliases.identifying))
        frame = frame.with_columns(pl.when((form != "timeline") & ~drawn).then("peers"))
    return frame.drop(marked.values())


def _without(frame: pl.DataFrame, words: list[str]) -> pl.DataFrame:
    """Where quotations are not marked, drop each reason that has one of these words."""
    is_named = pl.element().str.contains_any(words)
    any_named = pl.col("reasons").list.eval(is_named).list.any()
    reason = pl.when(is_named).then(pl.lit(_NO_REASON)).otherwise(pl.element())
    return frame.with_columns(
        pl.col("reasons").list.eval(reason).list.unique(maintain_order=True),
        *(pl.when(~any_named).then(name) for name in ("column", "peers") if name in frame.columns),
    )
