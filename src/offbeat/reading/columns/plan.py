"""Plan a table from its columns' tallies, then apply the plan to any batch of its rows.

Planning never sees rows, and applying never looks past a cell, so the two can run in different
places. A plan can be pickled.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.data.items import DatePart, Items
from offbeat.data.letters import position_part
from offbeat.data.schema import Column
from offbeat.data.variables import Variable
from offbeat.data.zones import offsets_name
from offbeat.errors import InputError, OptionError
from offbeat.reading import words
from offbeat.reading.columns.cleaning import ColumnType, known_texts
from offbeat.reading.columns.coding import Coding, ListCoding
from offbeat.reading.columns.column_types import decide_type, stated_type
from offbeat.reading.columns.dates import COUNTINGS, parse_dates, parse_months, to_clock
from offbeat.reading.columns.numbers import NumberStyle
from offbeat.reading.columns.strings import MOST_POSITIONS, are_bases, varying_positions
from offbeat.reading.columns.tally import Tally
from offbeat.reading.limits import check_cells, check_items
from offbeat.reading.options import Settings, find_column, find_columns
from offbeat.reading.records import Declared, column_of
from offbeat.reading.text import each_column
from offbeat.text.messages import Detail, Message, Text, flag
from offbeat.text.quoting import quotation
from offbeat.text.wording import counted, examples, quoted, some, with_options

_MOST_NAMED = 12  # columns in a note, which is about two lines
_CURRENCY = "[$€£¥₹₩₽]|^(USD|EUR|GBP|CHF|JPY|SEK|PLN|kr|zł)$"


class MisfitError(InputError):
    """A column's cells are not of its stated type. Whoever has the rows can say where."""

    def __init__(self, tally: Tally, kind: str, settings: Settings) -> None:
        super().__init__(f"{quoted(tally.name)} is no {kind}.")
        texts = known_texts(tally.values, settings.missing)
        fits = parse_dates(texts, "dmy", "en") if kind == "date" else NumberStyle().parse(texts)
        wrong = texts.is_not_null() & fits.is_null()
        self.column, self.kind = tally.name, kind
        self.cells = tally.values.filter(wrong if wrong.any() else texts.is_not_null())


@dataclass(frozen=True)
class TablePlan:
    types: Mapping[str, ColumnType]
    columns: tuple[Column, ...]
    codings: tuple[Coding, ...] = ()
    notes: tuple[Text, ...] = ()

    @cached_property
    def items(self) -> Items:
        check_items(sum(map(len, self.codings)))
        frames = [Items.of([]).frame]
        for is_listed, each in groupby(
            (one.items() for one in self.codings), lambda one: isinstance(one, list)
        ):
            parts: Any = list(each)
            frames += [Items.of(chain(*parts)).frame] if is_listed else parts
        return with_unique_names(pl.concat(frames))

    @property
    def mined(self) -> tuple[str, ...]:
        strings = (one.name for one in self.columns if one.chosen and one.letters)
        return tuple(dict.fromkeys([*(one.variable.column for one in self.codings), *strings]))

    def clean(self, cells: pl.DataFrame) -> pl.DataFrame:
        def clean(name: str) -> pl.Series:
            return self.types[name].clean(column_of(cells, name)).alias(name)

        def offsets(name: str) -> pl.Series:
            return self.types[name].offsets_of(column_of(cells, name)).alias(offsets_name(name))

        zoned = [name for name, kind in self.types.items() if kind.offsets]
        columns = each_column(clean, self.types, cells.height)
        return pl.DataFrame(columns + each_column(offsets, zoned, cells.height))

    def encode(self, table: pl.DataFrame) -> Ragged:
        """Give the rows of a cleaned batch as item ids."""
        firsts = np.cumsum([0, *map(len, self.codings)])
        single = [i for i, one in enumerate(self.codings) if not isinstance(one, ListCoding)]
        ids = np.empty((table.height, len(single)), np.int32)

        def fill(place: int) -> None:
            coding = self.codings[single[place]]
            cells = column_of(table, coding.variable.column)
            ids[:, place] = coding.codes(cells) + firsts[single[place]]

        each_column(fill, range(len(single)), table.height)
        rows = Ragged.from_lengths(np.full(table.height, len(single)), ids.ravel())
        for first, coding in zip(firsts, self.codings, strict=False):
            if isinstance(coding, ListCoding):
                own = coding.lists(column_of(table, coding.variable.column))
                rows &= own.with_values((own.values + first).astype(np.int32))
        return rows if len(single) == len(self.codings) else rows.sorted()


def plan_table(
    tallies: Sequence[Tally],
    settings: Settings,
    *,
    declared: Mapping[str, Declared] | None = None,
    decimal: str | None = None,
    mined: bool = True,
    every: Sequence[str] = (),
) -> TablePlan:
    """Decide types and items.

    The source itself has `declared` some types, and suggests the `decimal` mark. Columns that are
    not `mined` are only typed. Where there are more columns than tallies, `every` names them all.
    """
    names = [tally.name for tally in tallies]
    cuts = {find_column(flag("cuts"), name, names): edges for name, edges in settings.cuts.items()}
    settings = replace(settings, cuts=cuts)
    chosen = set(chosen_columns(names, settings))
    categorical = set(find_columns(flag("categorical"), settings.categorical, names))
    if both := categorical.intersection(cuts):
        template = "{names} cannot have both {--cuts} and {--categorical}."
        raise OptionError(Message(template, names=some(sorted(both))))
    listing = set(find_columns(flag("multi"), settings.multi, names))
    if both := listing.intersection([*categorical, *cuts]):
        template = "{names} cannot have {--multi} beside {--cuts} or {--categorical}."
        raise OptionError(Message(template, names=some(sorted(both))))
    missing = settings.missing_by_column(every or names)

    def typed(tally: Tally) -> ColumnType:
        if isinstance(settled := settings.types.get(tally.name), ColumnType):
            return settled
        first = tally is tallies[0] and len(tallies) > 1
        own = (declared or {}).get(tally.name, Declared.NOTHING)
        if not (own & (Declared.LETTERS | Declared.TEXT) or are_bases(tally.values)):
            check_cells(tally.values, f"Column {quoted(tally.name)}")
        own |= Declared.CHOICES if tally.name in listing else Declared.NOTHING
        its = replace(settings, missing=missing[tally.name]) if settings.missing else settings
        is_set = tally.name in (*categorical, *listing, *cuts)  # an option overrides a schema
        if (
            settings.schema
            and not is_set
            and (kind := settings.schema.type_of(tally.name, tally.values.drop_nulls().len()))
        ):
            if found := stated_type(tally, kind, its, own):
                return found
            raise MisfitError(tally, kind, its)
        return decide_type(tally, its, own, categorical=tally.name in categorical, first=first)

    height = tallies[0].total if tallies else 0
    types = dict(zip(names, each_column(typed, tallies, height), strict=True))
    types = _settle_doubts(types, chosen if mined else (), decimal)
    edges = {n: _edges(n, cuts[n], types[n]) for n in names if mined and n in cuts and n in chosen}
    columns = tuple(
        Column(
            name,
            kind.kind,
            name in chosen,
            kind.is_duration,
            edges.get(name, ()),
            ignores_case=kind.kind in ("category", "list")
            and not (settings.keep_case or kind.verbatim),
            is_hhmm=kind.counting == "HHMM",
            letters=kind.letters,
            is_float32=tally.values.dtype == pl.Float32,
            precision=kind.precision,
            offsets=kind.offsets,
            is_money=re.search(_CURRENCY, kind.style.unit or "") is not None,
            date_order=kind.order,
            missing=missing[name],
            bounds=words.bounds_of(name) if kind.kind == "number" else None,
        )
        for tally, (name, kind) in zip(tallies, types.items(), strict=True)
    )
    if not mined:
        return TablePlan(types, columns)
    if not chosen:
        raise OptionError(Message("{--columns} and {--ignore} leave no column to mine."))
    codings: list[Coding] = []
    for tally, column in zip(tallies, columns, strict=True):
        if column.chosen:
            values = types[tally.name].clean(tally.values)
            if column.kind == "list":
                if values.is_not_null().any():
                    codings.append(ListCoding.of(Variable(column.name), values))
                continue
            variables = _variables(column, tally.known_as(values), settings.bins)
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
    wanted = set(find_columns(flag("columns"), settings.columns, names) or names)
    wanted -= set(find_columns(flag("ignore"), settings.ignore, names))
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
                template = "{name}: chose {mark!r} as the decimal mark{example} ({--decimal})."
                note = Message(template, name=quoted(name), mark=mark, example=example)
                kind = replace(kind, notes=(*kind.notes, note))
        elif len(orders) == 1:
            kind = replace(kind, order=next(iter(orders)))
        elif kind.doubtful:
            what = f"{quoted(name)}: took as unknown a few dates whose day or month may come first"
            said = with_options(what + examples(kind.doubtful), "date_order")
            kind = replace(kind, missing=(*kind.missing, *kind.doubtful), notes=(*kind.notes, said))
        elif name in mined:
            template = (
                "In column {name}, {date} may have the day or the month first, and no other date "
                "settles it. Give {--date-order=dmy} or {--date-order=mdy}."
            )
            raise InputError(Message(template, name=quoted(name), date=quoted(doubt)))
        else:
            kind = ColumnType("category", kind.missing)
        settled[name] = kind
    return settled


def _variables(column: Column, tally: Tally, bins: int | None) -> list[Variable]:
    """Say what a column's items are about, given the tally of its clean, known values."""
    variable = Variable.of(column, tally.values)
    if column.cuts:
        return [variable]
    if column.kind in ("identifier", "text") or not len(tally.values):
        return []
    if column.kind == "category":
        return [variable]
    if column.kind == "sequence":
        varying = varying_positions(tally.values, column.letters, tally.counts.to_numpy())
        positions = sorted(varying[:MOST_POSITIONS].tolist())
        return [Variable(column.name, part=position_part(one)) for one in positions]
    if variable.is_monthly:
        return [Variable(column.name, part="month")]
    if column.kind == "date":
        parts: list[DatePart] = ["month", "weekday"] if variable.scale == "date" else []
        if not parts or (tally.values != tally.values.dt.truncate("1d")).any():
            parts.append("hour")
        return [Variable(column.name, part=part) for part in parts]
    order = tally.values.arg_sort()
    values, counts = tally.values.gather(order), tally.counts.gather(order)
    return [variable.discretised(values.to_numpy(), counts.to_numpy(), bins)]


def _edges(name: str, texts: tuple[str, ...], kind: ColumnType) -> tuple[float, ...]:
    if kind.kind == "date":
        dates = parse_dates(pl.Series(texts), kind.order, kind.language)
        edges = dates.fill_null(parse_months(pl.Series(texts), kind.language)).dt.epoch("us") / 1e6
        edges += pl.Series([to_clock(name, kind.offsets, text) for text in texts])
    elif kind.kind == "number":
        edges = (kind.style if kind.is_duration else NumberStyle()).parse(pl.Series(texts))
    else:
        template = "{--cuts} needs numbers or dates, and column {name} has neither."
        raise OptionError(Message(template, name=quoted(name)))
    if edges.has_nulls():
        wrong = quoted(texts[edges.is_null().arg_true()[0]])
        template = "{--cuts}: {wrong} is not a {kind}, as {name} needs."
        raise OptionError(Message(template, wrong=wrong, kind=kind.kind, name=quoted(name)))
    return tuple(edges)


def _notes(
    types: Mapping[str, ColumnType], codings: Sequence[Coding], cuts: Collection[str]
) -> tuple[Text, ...]:
    """Say how the columns were read, in one note for all that were read alike."""
    coded = Counter(coding.variable.column for coding in codings)
    binned = {coding.variable.column for coding in codings if coding.variable.bins}
    groups: dict[str, list[str]] = {}
    essential = set()
    for name, kind in types.items():
        if name in cuts:
            continue
        if kind.kind == "identifier":
            template = "Left out as identifiers: {names} ({--categorical} keeps a column)."
        elif kind.kind == "text":
            template = "Left out as free text: {names} ({--categorical} keeps a column)."
        elif kind.kind == "sequence":
            which = counted(coded[name], "position")
            if coded[name] == MOST_POSITIONS:
                which = f"the {MOST_POSITIONS} most varied positions"
            mined = f", and mined at {which}" if name in coded else ""
            template = "Read as sequences" + mined + ": {names}. N and gaps are unknown."
            if coded[name] == MOST_POSITIONS:
                essential.add(template)
        elif name not in coded:
            template = "Left out as empty: {names}."
        elif kind.kind == "list":
            template = "Read as lists of values: {names} ({--categorical} keeps each cell whole)."
        elif name in binned:
            template = "Split into ranges: {names} ({--bins}, {--cuts}, {--categorical})."
        elif kind.kind == "date":
            first = {"dmy": ", day first", "mdy": ", month first"}.get(kind.order, "") * kind.proven
            template = "Read as dates or times" + first + ": {names} ({--cuts}, {--categorical})."
        elif kind.kind == "category" and kind.proven:
            template = "Read as codes, not amounts: {names} ({--cuts} makes ranges)."
        else:
            continue
        groups.setdefault(template, []).append(name)
    for name, kind in types.items():
        if kind.counting:
            template = "Took the numbers in {names} for " + COUNTINGS[kind.counting].said + "."
            essential.add(template)
            groups.setdefault(template, []).append(name)
        if kind.is_duration:
            template = "Read as durations: {names}. A bare number is seconds."
            groups.setdefault(template, []).append(name)
        if kind.kind == "number" and kind.proven and kind.style.decimal == ",":
            template = "Read with a decimal comma: {names} ({--decimal})."
            groups.setdefault(template, []).append(name)
    notes = [Message(text, names=some(names, _MOST_NAMED)) for text, names in groups.items()]
    notes = [note if note.template in essential else Detail(note) for note in notes]
    return (*notes, *(note for kind in types.values() for note in kind.notes))
