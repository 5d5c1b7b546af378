"""What of the source enters a saved file. Every format is written from `disclosed`.

Source rows have the `Allowed` columns alone. A quoted value of any other column gives way to an
alias, such as "[account 17]". Without rows, so does every value that names a person or an account.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import TypeVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools
from offbeat.data.items import Items
from offbeat.engine.local import LocalDataset
from offbeat.findings.aliases import Aliases
from offbeat.findings.description import WITHHELD
from offbeat.findings.free_text import usual_forms
from offbeat.findings.identifying import PERHAPS, accounts_of, basket_columns, identifying_in
from offbeat.findings.ids import with_ids
from offbeat.findings.result import Result
from offbeat.findings.saved_options import with_safe_options
from offbeat.findings.section import Section
from offbeat.reading.columns.identity import look_like_full_names
from offbeat.reading.records import ITEMS
from offbeat.text.messages import Message, Text, flag, per_interface
from offbeat.text.quoting import ACCOUNT, MARKED, REMARK, reworded
from offbeat.text.wording import some

F = TypeVar("F", bound=Result)

NO_ROWS = per_interface(command=flag("no_rows"), python=flag("rows", False))
_NO_REASON = "the reason would name a person or an account, and is left out"


def disclosed(found: F, numbers: Iterator[int] | None = None) -> F:
    """Give findings as a file may hold them. Aliases count from 1, or take these `numbers`."""
    if found.dataset is None:  # loaded or without rows, so this was done before
        return found
    return _aliased(found, _aliases(found, {}, numbers or count(1), rows=True), rows=True)


def anonymous(found: F) -> F:
    """Give findings with no source rows, and no value that names a person or an account."""
    if "aliases" in found.data:
        return found
    # Loaded findings cannot tell a column's free text from its other values.
    doubtful = dict.fromkeys(found.data.get("free_text", ()), PERHAPS)
    identifying = {
        name: noun
        for name, noun in (doubtful | identifying_in(found)).items()
        if not (noun == PERHAPS and name in found.allowed.shown)
    }
    aliases = _aliases(found, identifying, count(1), rows=False)
    bare, used = _aliased(found, aliases, rows=False), found.used_items()
    is_hidden = aliases.hides(found.items)
    names = bare.items.names.gather(used[is_hidden[used]]).to_list()
    return replace(
        bare,
        data={**bare.data, "notes": notes_of(found), "identifying": identifying, "aliases": names},
        dataset=None,
        sections=tuple(replace(one, dataset=None) for one in bare.sections),
        allowed=found.allowed.without([*_keys_of(found), *["text"] * found.is_log]),
    )


def _keys_of(found: Result) -> list[str]:
    """Name the columns that tell baskets apart."""
    own = (found.dataset_of(one) for one in found.sections)
    return [name for data in (found.dataset, *own) if data is not None for name in data.keys]


def notes_of(found: Result) -> list[str]:
    """Give the notes on reading. In a file with no `columns`, they may quote cells and titles."""
    vouched = "columns" in found.data
    return [note for note in found.data["notes"] if vouched or not {"'", '"'} & set(note)]


def summary(found: Result, *, with_rows: bool, rows: str = "sample rows") -> Text:
    """Say what of the source a file holds. Only a report or a workbook is `with_rows`."""
    allowed, aliased = (
        found.allowed,
        list(found.data["identifying"]) if "aliases" in found.data else [],
    )
    with_rows = with_rows and isinstance(found.dataset, LocalDataset)
    absent = {*aliased, *(() if with_rows else set(allowed.shown) - {*accounts_of(found)})}
    columns = [
        n for n in dict.fromkeys([*allowed.rows, *sorted(allowed.sentences)]) if n not in absent
    ]
    what = f"{rows} and" if with_rows else "no rows, only"
    text = f"Of the source it holds {what} the values that findings quote"
    if columns not in ([], [ITEMS]) and found.data["layout"] != "baskets":  # plain lists have none
        text += f", from {some(columns, 12)}"
    if "aliases" in found.data:
        text += f". Aliases stand for the values of {some(aliased, 12)}" if aliased else ""
        if found.is_log and "template" in aliased:
            template = "{text}. If no name is in its templates, {--show=template} keeps them."
            return Message(template, text=text)
        if readable := [name for name in found.data.get("texts", ()) if name in columns]:
            template = "{text}. The text of {names} stays readable; {--personal} hides a column."
            return Message(template, text=text, names=some(readable, len(readable)))
    if with_rows:
        return Message(
            "{text}. {--show} adds a column, and {no_rows} leaves rows and names out.",
            text=text,
            no_rows=NO_ROWS,
        )
    return f"{text}."


def _aliases(
    found: Result, identifying: Mapping[str, str], numbers: Iterator[int], *, rows: bool
) -> Aliases:
    accounts, (item, label) = set(accounts_of(found)), basket_columns(found)
    quotable: Collection[str | None] = found.allowed.sentences
    if found.dataset is None:  # loaded findings hold only what was allowed when they were saved
        quotable = {*found.items.frame["column"], *found.allowed.rows, *accounts, label}
    kept = {name for name in quotable if name and name not in identifying}
    kept |= {ACCOUNT} if accounts <= kept else set()
    kept |= {REMARK + name for name in found.allowed.shown if rows}
    values = found.items.frame.select(pl.coalesce("value", "name")).to_series()
    taken = set(values.filter(values.str.starts_with("[")))
    forms = {} if rows or found.dataset is None else usual_forms(found.dataset)
    hidden = found.items.frame["value"].filter(found.items.of_columns(identifying)).drop_nulls()
    names = set(hidden.filter(look_like_full_names(hidden)))
    return Aliases(kept, identifying, numbers, not rows, item in identifying, forms, taken, names)


def _aliased(found: F, aliases: Aliases, *, rows: bool) -> F:
    items, is_hidden = found.items, aliases.hides(found.items)
    found = with_safe_options(found, aliases, is_hidden)
    # Where a reason's quotations are not marked, these words give it away.
    words = [*items.labels.filter(is_hidden), *aliases.nouns]
    if (label := basket_columns(found)[1]) and label not in aliases.kept:
        words += items.frame["label"].drop_nulls().to_list()
        items = Items.from_frame(items.frame.drop("label"))
    if is_hidden.any():
        used = found.used_items()
        items = aliases.replaced(items, used[is_hidden[used]])

    def section(one: Section) -> Section:
        hidden = [*aliases.nouns, *aliases.forms]
        if "claim" in one.parameters:  # the user may have typed any value of any column
            hidden += found.items.frame["column"].filter(is_hidden).drop_nulls().to_list()
        frame = one.description.withholding(one.frame, hidden)
        frame = _without_edges(safe_origins(frame, found, rows=rows), aliases.nouns)
        if not (rows and "text" in found.allowed.rows):
            frame = frame.drop("example", strict=False)
        if "reasons" in frame:
            frame = _with_safe_reasons(found, replace(one, frame=frame), aliases, words, rows=rows)
            frame = frame if rows else one.description.without_remarks(frame)
        if found.described and not (items is found.items and frame.equals(one.frame)):
            context = replace(found.context_of(one), items=items)
            frame = frame.with_columns(text=one.description.text(frame, context))
        if rows:
            return replace(one, frame=frame, undisclosed=one.frame)
        return replace(one, frame=_with_safe_ids(replace(one, frame=frame), items, is_hidden))

    return replace(found, sections=tuple(map(section, found.sections)), items=items)


def _with_safe_ids(section: Section, items: Items, is_hidden: Bools) -> pl.DataFrame:
    """A guess at a name could be tried against an id, so one with an alias is made from that."""
    kind, frame = section.description, section.frame
    if "id" not in frame:
        return frame
    is_telling = np.zeros(frame.height, bool) | np.array(kind.is_withheld(frame))
    for lists in section.item_lists():
        is_telling |= lists.keep(is_hidden[lists.values]).lengths > 0
    return with_ids(kind, frame.with_columns(frame["id"].set(pl.Series(is_telling), None)), items)


def safe_origins(frame: pl.DataFrame, found: Result, *, rows: bool = True) -> pl.DataFrame:
    """Take out what may name someone: a frame's labels, and values in the names of folders.

    Without rows, so may the numbers of an index, and the name of one file among several.
    """
    if "index" in frame and not (rows and frame.schema["index"].is_integer()):
        frame = frame.drop("index")
    if "file" not in frame:
        return frame
    files = pl.col("file").cast(pl.String)
    if not rows:
        return frame.with_columns(pl.when(files == found.data["name"]).then(files))
    folders = {
        part for name in frame["file"].drop_nulls().unique() for part in name.split("/")[:-1]
    }
    for name, is_pair, value in (folder.partition("=") for folder in folders):
        if is_pair and name not in found.allowed.rows:
            files = files.str.replace_all(f"{name}={value}/", f"{name}={WITHHELD}/", literal=True)
    return frame.with_columns(files)


def _without_edges(frame: pl.DataFrame, columns: Collection[str]) -> pl.DataFrame:
    """The edges of the ranges that a column was held fixed in may be among its values."""
    for column, edges in {"explained_by": "explained_edges", "within": "within_edges"}.items():
        if edges in frame:
            is_hidden, own = pl.col(column).is_in(list(columns)), pl.col(edges)
            frame = frame.with_columns(pl.when(is_hidden).then(own.list.head(0)).otherwise(own))
    return frame


def _with_safe_reasons(
    found: Result, section: Section, aliases: Aliases, words: list[str], *, rows: bool
) -> pl.DataFrame:
    frame = section.frame
    if not (rows and all(name in aliases.kept for name in _keys_of(found))):
        frame = frame.drop("basket", strict=False)
    quoting = ("reasons", "peers", "more_peers")
    marked = {field: frame[MARKED + field] for field in quoting if MARKED + field in frame}
    if not (marked and found.context_of(section).sort.has_cells):
        frame = _without_reasons(frame, words)
    # Otherwise every column that was judged is allowed, and a million reasons are slow to reword.
    elif not rows or ACCOUNT not in aliases.kept or section.description.quotes_any_column:
        for field, cells in marked.items():
            frame = frame.with_columns(
                pl.Series(field, reworded(cells.to_list(), aliases.word), cells.dtype)
            )
    if not rows:
        frame = _without_rows_drawn(frame, list(aliases.nouns))
    return frame.drop(cells.name for cells in marked.values())


def _without_rows_drawn(frame: pl.DataFrame, hidden: list[str]) -> pl.DataFrame:
    """Drop the pictures that have an account's rows, or the numbers of a hidden column."""

    def may_stay(peers: pl.Expr, column: pl.Expr) -> pl.Expr:
        form = peers.struct["form"]
        return (form != "timeline") & ~((form == "histogram") & column.is_in(hidden))

    if "peers" in frame:
        frame = frame.with_columns(
            pl.when(may_stay(pl.col("peers"), pl.col("column"))).then("peers")
        )
    if "more_peers" in frame:
        one = pl.element()
        stay = one.filter(may_stay(one, one.struct["column"]))
        frame = frame.with_columns(pl.col("more_peers").list.eval(stay))
    return frame


def _without_reasons(frame: pl.DataFrame, words: list[str]) -> pl.DataFrame:
    """Drop each reason that has one of these words, with its finding's pictures."""
    if not words:
        return frame
    is_named = pl.element().str.contains_any(words)
    any_named = pl.col("reasons").list.eval(is_named).list.any()
    reason = pl.when(is_named).then(pl.lit(_NO_REASON)).otherwise(pl.element())
    return frame.with_columns(
        pl.col("reasons").list.eval(reason).list.unique(maintain_order=True),
        *(
            pl.when(~any_named).then(name)
            for name in ("column", "peers", "more_peers")
            if name in frame
        ),
    )
