"""Plan a table from its columns' tallies, then apply the plan to any batch of its rows.

Planning never sees rows, and applying never looks past a cell, so the two can run in different
places. A plan can be pickled.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.data.bins import Bins, choose_bins
from offbeat.data.columns import Column
from offbeat.data.durations import unit_of
from offbeat.data.items import DatePart, Items
from offbeat.errors import InputError, OptionError
from offbeat.reading.columns.cleaning import ColumnType
from offbeat.reading.columns.coding import Coding, Variable
from offbeat.reading.columns.column_types import decide_type
from offbeat.reading.columns.dates import parse_dates
from offbeat.reading.columns.numbers import NumberStyle
from offbeat.reading.columns.tally import Tally
from offbeat.reading.limits import check_cells, check_items
from offbeat.reading.options import Settings, find_column, find_columns
from offbeat.reading.records import Declared, column_of
from offbeat.text.messages import Text
from offbeat.text.quoting import quotation
from offbeat.text.wording import quoted, some

_DAY = 86_400_000_000  # microseconds


@dataclass(frozen=True)
class TablePlan:
    types: Mapping[str, ColumnType]
    columns: tuple[Column, ...]
    codings: tuple[Coding, ...] = ()
    notes: tuple[Text, ...] = ()

    @cached_property
    def items(self) -> Items:
        check_items(sum(map(len, self.codings)))
        frames = [Items.of([]).frame, *(coding.items() for coding in self.codings)]
        return with_unique_names(pl.concat(frames))

    @property
    def mined(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(coding.variable.column for coding in self.codings))

    def clean(self, cells: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame(
            [kind.clean(column_of(cells, name)).alias(name) for name, kind in self.types.items()]
        )

    def encode(self, table: pl.DataFrame) -> Ragged:
        """Give the rows of a cleaned batch as item ids."""
        ids = np.empty((table.height, len(self.codings)), np.int32)
        first = 0
        for place, coding in enumerate(self.codings):
            ids[:, place] = coding.codes(column_of(table, coding.variable.column)) + first
            first += len(coding)
        return Ragged.from_lengths(np.full(table.height, len(self.codings)), ids.ravel())


def plan_table(
    tallies: Sequence[Tally],
    settings: Settings,
    *,
    declared: Mapping[str, Declared] | None = None,
    decimal: str | None = None,
    mined: bool = True,
) -> TablePlan:
    """Decide types and items.

    The source itself has `declared` some types, and suggests the `decimal` mark. Columns that are
    not `mined` are only typed.
    """
    names = [tally.name for tally in tallies]
    cuts = {find_column("--cuts", name, names): edges for name, edges in settings.cuts.items()}
    settings = replace(settings, cuts=cuts)
    chosen = set(chosen_columns(names, settings))
    categorical = set(find_columns("--categorical", settings.categorical, names))
    if both := categorical.intersection(cuts):
        raise OptionError(f"{some(sorted(both))} cannot have both --cuts and --categorical.")
    types = {}
    for tally in tallies:
        check_cells(tally.values, f"Column {quoted(tally.name)}")
        first = tally is tallies[0] and len(tallies) > 1
        forced = tally.name in categorical
        own = (declared or {}).get(tally.name, Declared.NOTHING)
        types[tally.name] = decide_type(tally, settings, own, categorical=forced, first=first)
    types = _settle_doubts(types, chosen if mined else (), decimal)
    columns = tuple(
        Column(name, kind.kind, name in chosen, kind.is_duration) for name, kind in types.items()
    )
    if not mined:
        return TablePlan(types, columns)
    if not chosen:
        raise OptionError("--columns and --ignore leave no column to mine.")
    codings = []
    for tally in tallies:
        if tally.name in chosen:
            values = types[tally.name].clean(tally.values)
            variables = _variables(tally.known_as(values), types[tally.name], settings)
            codings += [Coding.of(variable, values) for variable in variables]
    notes = _notes({name: kind for name, kind in types.items() if name in chosen}, codings, cuts)
    return TablePlan(types, columns, tuple(codings), notes)


def with_unique_names(items: pl.DataFrame) -> Items:
    """Column `a` with value `b=c`, and column `a=b` with value `c`, would share a name."""
    name = pl.col("name")
    while items["name"].is_duplicated().any():
        items = items.with_columns(
            pl.when(name.is_first_distinct()).then(name).otherwise(name + "'")
        )
    return Items(items.rechunk())


def chosen_columns(names: Sequence[str], settings: Settings) -> list[str]:
    wanted = set(find_columns("--columns", settings.columns, names) or names)
    wanted -= set(find_columns("--ignore", settings.ignore, names))
    return [name for name in names if name in wanted]


def _settle_doubts(
    types: dict[str, ColumnType], mined: Collection[str], decimal: str | None
) -> dict[str, ColumnType]:
    """Read 1,234 and 01/02/2024 in the way that the file's other columns prove."""
    proven = [kind for kind in types.values() if kind.proven]
    marks = Counter(kind.style.decimal for kind in proven if kind.kind == "number")
    orders = {kind.order for kind in proven if kind.kind == "date"}
    settled = dict(types)
    for name, kind in types.items():
        if (doubt := kind.doubt) is None:
            continue
        if kind.kind == "number":
            has_comma = "," in doubt
            likely = decimal if decimal and has_comma else "."
            mark = marks.most_common(1)[0][0] if marks else likely
            kind = replace(kind, style=replace(kind.style, decimal=mark))
            if has_comma or decimal or mark == ",":
                number = kind.clean(pl.Series([doubt]))[0]
                example = quotation(f", so took {doubt!r} to mean {number:g}")
                note = f"{quoted(name)}: chose {mark!r} as the decimal mark{example} (--decimal)."
                kind = replace(kind, notes=(*kind.notes, note))
        elif len(orders) == 1:
            kind = replace(kind, order=next(iter(orders)))
        elif name in mined:
            raise InputError(
                f"In column {quoted(name)}, {quoted(doubt)} may have the day or the month "
                "first, and no other date settles it. Give --date-order dmy or --date-order mdy."
            )
        else:
            kind = ColumnType("category", kind.missing)
        settled[name] = kind
    return settled


def _variables(known: Tally, kind: ColumnType, settings: Settings) -> list[Variable]:
    name = known.name
    if name in settings.cuts:
        bins: Bins | None = Bins.at(_edges(name, settings.cuts[name], kind))
        return [Variable(name, bins=bins, is_duration=kind.is_duration)]
    if kind.kind in ("identifier", "text") or not len(known.values):
        return []
    if kind.kind == "category":
        return [Variable(name)]
    if kind.kind == "date":
        instants = known.values.dt.epoch("us").to_numpy()
        # Spreadsheets keep a time of day alone on the last days of 1899.
        dated = not np.isin(instants // _DAY, (0, -25568, -25569)).all()
        parts: list[DatePart] = ["month", "weekday"] if dated else []
        if not dated or (instants % _DAY).any():
            parts.append("hour")
        return [Variable(name, part) for part in parts]
    order = known.values.arg_sort()
    values, counts = known.values.gather(order), known.counts.gather(order)
    unit = unit_of if kind.is_duration else None
    bins = choose_bins(values.to_numpy(), counts.to_numpy(), settings.bins, unit)
    return [Variable(name, bins=bins, is_duration=kind.is_duration)]


def _edges(name: str, texts: tuple[str, ...], kind: ColumnType) -> list[float]:
    if kind.kind == "date":
        edges = parse_dates(pl.Series(texts), kind.order).dt.epoch("us") / 1e6
    elif kind.kind == "number":
        edges = (kind.style if kind.is_duration else NumberStyle()).parse(pl.Series(texts))
    else:
        raise OptionError(f"--cuts needs numbers or dates, and column {quoted(name)} has neither.")
    if edges.has_nulls():
        wrong = quoted(texts[edges.is_null().arg_true()[0]])
        raise OptionError(f"--cuts: {wrong} is not a {kind.kind}, as {quoted(name)} needs.")
    return edges.to_list()


def _notes(
    types: Mapping[str, ColumnType], codings: Sequence[Coding], cuts: Collection[str]
) -> tuple[Text, ...]:
    coded = {coding.variable.column for coding in codings}
    binned = {coding.variable.column for coding in codings if coding.variable.bins}
    groups: dict[str, list[str]] = {}
    for name, kind in types.items():
        if name in cuts:
            continue
        if kind.kind in ("identifier", "text"):
            what = "identifiers" if kind.kind == "identifier" else "free text"
            sentence = f"Left out as {what}: {{}} (--categorical keeps a column)."
        elif name not in coded:
            sentence = "Left out as empty: {}."
        elif name in binned:
            sentence = "Split into ranges: {} (--bins, --cuts, --categorical)."
        elif kind.kind == "date":
            first = {"dmy": ", day first", "mdy": ", month first"}.get(kind.order, "")
            sentence = f"Read as dates or times{first * kind.proven}: {{}} (--cuts, --categorical)."
        elif kind.kind == "category" and kind.proven:
            sentence = "Read as codes, not amounts: {} (--cuts makes ranges)."
        else:
            continue
        groups.setdefault(sentence, []).append(name)
    for name, kind in types.items():
        if kind.is_duration:
            groups.setdefault("Read as durations: {}. A bare number is seconds.", []).append(name)
        if kind.kind == "number" and kind.proven and kind.style.decimal == ",":
            groups.setdefault("Read with a decimal comma: {} (--decimal).", []).append(name)
    notes = [sentence.format(some(names, 12)) for sentence, names in groups.items()]
    return (*notes, *(note for kind in types.values() for note in kind.notes))
