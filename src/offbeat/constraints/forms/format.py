"""Format: cells that are not written as the rest of their column is."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Self

import polars as pl

from offbeat.constraints.cells import TypedCells
from offbeat.constraints.cellwise import strays
from offbeat.constraints.cellwise.rule import TextRule, tally_as_written
from offbeat.constraints.cellwise.shapes import Masks, have_shape, shape_of, usual_shapes
from offbeat.constraints.cellwise.strays import Dates, Numbers
from offbeat.constraints.constraint import MOST_BROKEN, Counts, Inspection, Proposal
from offbeat.constraints.profile import Profile
from offbeat.reading.columns.cleaning import known_texts
from offbeat.reading.columns.numbers import NOT_AVAILABLE
from offbeat.reading.columns.tally import Tally
from offbeat.reading.text import as_text, tidy

NUMBER, UNIT, DATE, DATE_STYLE = "number", "unit", "date", "date style"
SHAPE, MADE_DATE, ENCODING = "shape", "made a date", "encoding"
OF_FREE_TEXT = (NUMBER, UNIT, DATE, SHAPE, ENCODING)  # their bad cells could say anything
_OF_CODES = (SHAPE, MADE_DATE)
_STATEMENTS = {
    NUMBER: "{name} holds text that is not a number {rows}.",
    UNIT: "{name} lacks its usual unit, {unit}, {rows}.",
    DATE: "{name} cannot be read as a date or time {rows}.",
    DATE_STYLE: "{name} has its date written in another style {rows}.",
    SHAPE: "{name} does not have its usual form {rows}.",
    MADE_DATE: "{name} is a date {rows}, as when a spreadsheet takes a code for one.",
    ENCODING: "{name} has garbled characters {rows}.",
}
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_SHEET_DATE = (
    rf"^(\d\d?-{_MONTH}(-\d\d|-\d{{4}})?|{_MONTH}-\d\d"
    r"|(\d\d?/\d\d?/(19|20)\d\d|(19|20)\d\d-[01]\d-[0-3]\d)( 00:00(:00)?)?)$"
)
# Each letter of UTF-8 that is read as an older encoding gives two or more of these in a row.
_MAY_BE_GARBLED, _LOST = r"[\x80-\u25ff\uf8ff-\ufb02]{2}|Ã |\ufffd", "\ufffd"


class Format(TextRule):
    """It has `learnt` how to read its column's numbers or dates, or what its codes look like."""

    form, relations = "format", tuple(_STATEMENTS)

    @classmethod
    def proposals(cls, profile: Profile) -> Iterator[Proposal]:
        for name in profile.names:
            if _may_be_garbled(profile, name):
                yield from cls((name,), name, ENCODING).proposed(profile)
            if _may_have_faults(profile, name):
                texts = _tidy_tally(profile, name)
                for relation, usual, learnt in _standards(profile, texts) if texts.total else ():
                    one = cls((name,), name, relation, usual=usual, learnt=learnt)
                    yield from one.proposed(profile)

    @classmethod
    def is_sound(cls, saved: Mapping[str, Any]) -> bool:
        if not super().is_sound(saved) or None in saved["usual"]:
            return False
        try:
            have_shape(pl.Series([""]), saved["usual"] if saved["relation"] == SHAPE else ())
        except pl.exceptions.ComputeError:
            return False
        return bool(saved["usual"]) == (saved["relation"] in (UNIT, DATE_STYLE, SHAPE))

    def fitted(self, profile: Profile) -> Self:
        texts, column = _tidy_tally(profile, self.name), profile.columns[self.name]
        if self.relation in (NUMBER, UNIT):
            return replace(self, learnt=Numbers.of(texts, column))
        if self.relation in (DATE, DATE_STYLE):
            return replace(self, learnt=_dates(profile, texts))
        if self.relation == SHAPE:
            return replace(self, learnt=Masks.of(texts.where(have_shape(texts.values, self.usual))))
        return self

    def bad_texts(self, cells: TypedCells, raw: pl.Series) -> pl.Series:
        if self.relation == ENCODING:
            suspects = raw.filter(raw.str.contains(_MAY_BE_GARBLED))
            return pl.Series([s for s in suspects if _LOST in s or self.likely(s)], dtype=pl.String)
        own = "number" if self.relation in (NUMBER, UNIT) else "date"
        is_typed = not (cells.is_written(self.name) or cells.raw(self.name).dtype.is_integer())
        if is_typed and cells.columns[self.name].kind == own and self.relation not in _OF_CODES:
            return raw.clear()
        if self.relation == DATE and cells.is_date(self.name):  # reading has done most of it
            raw = as_text(cells.raw(self.name).filter(cells[self.name].is_null())).unique()
        texts = known_texts(raw, cells.columns[self.name].missing)
        if self.relation in (NUMBER, DATE):
            is_bad = strays.strays_in(texts, self.learnt)
        elif self.relation == MADE_DATE:
            is_bad = texts.str.contains(_SHEET_DATE)
        elif self.relation == SHAPE:
            is_bad = ~have_shape(texts, self.usual) & ~strays.are_blanks(texts)
        else:
            styles = (strays.units_of if self.relation == UNIT else strays.date_styles)(texts)
            is_other = ~styles.is_in(self.usual) & (texts != "0")
            raw, is_bad = raw.filter(is_other), self.learnt.read(texts.filter(is_other))
        return raw.filter(is_bad)

    def stands_in_source(self, tally: Counts, n_rows: int) -> bool:
        """A column's only stray text may be just its word for "none"."""
        texts = pl.Series(map(tidy, tally.texts), dtype=pl.String)
        return self.stands(tally) and not (len(texts) == 1 and strays.are_blanks(texts).all())

    def stands(self, seen: Inspection | Counts) -> bool:
        is_few = self.relation != MADE_DATE or seen.broken_count < seen.count
        return is_few and super().stands(seen)

    def likely(self, text: str) -> str | None:
        if self.relation == ENCODING:
            from ftfy import fix_encoding  # most tables never get here

            mended = fix_encoding(text)
            return None if mended == text or _LOST in mended else mended
        if self.relation == SHAPE:
            return self.learnt.mended(tidy(text), self.usual)  # type: ignore[no-any-return]
        is_read = self.relation in (NUMBER, DATE, DATE_STYLE)
        return self.learnt.likely(tidy(text)) if is_read else None

    @property
    def has_strays(self) -> bool:
        return self.relation in (NUMBER, UNIT, DATE)

    def contrast(self) -> str:
        example = self.relation == SHAPE and self.learnt.example
        return f", where most are like {self.quoted(example)}" if example else ""

    def statement(self, counts: Mapping[str, Any]) -> str:
        template, unit = _STATEMENTS[str(self.relation)], next(iter(self.usual), "")
        if self.relation == UNIT and not unit:
            template = "{name} has a unit {rows}, and none in the rest."
        return template.format(name=self.name, rows=self.in_rows(counts), unit=unit)


def _may_be_garbled(profile: Profile, name: str) -> bool:
    if profile.columns[name].kind in ("number", "date", "sequence") or not profile.is_written(name):
        return False
    return profile.is_sample or as_text(profile.raw(name)).str.contains(_MAY_BE_GARBLED).any()


def _may_have_faults(profile: Profile, name: str) -> bool:
    """Most columns are as a program writes them, which one pass over their cells shows."""
    kind, raw = profile.columns[name].kind, profile.raw(name)
    is_whole = raw.dtype.is_integer() and kind != "number"
    if kind in ("text", "list", "sequence") or not (profile.is_written(name) or is_whole):
        return False
    texts = raw.cast(pl.String)
    if not texts.str.contains("[0-9]").any():
        return False
    if profile.is_sample:
        return True
    first = texts[int(profile.is_unknown(name).argmin())] or ""
    if kind == "number" or (kind == "date" and first.isdigit()):
        is_odd = texts.cast(pl.Float64, strict=False).is_null()
    else:
        is_odd = ~texts.str.contains(shape_of(first, is_date=kind == "date"))
    odd = texts.filter(is_odd | profile[name].is_null() if kind == "date" else is_odd)
    return not odd.drop_nulls().is_in(["", "NA"]).all()


def _tidy_tally(profile: Profile, name: str) -> Tally:
    raw = tally_as_written(profile, name)
    return raw.known_as(known_texts(raw.values, ()))


def _dates(profile: Profile, texts: Tally) -> Dates:
    return Dates.of(texts, profile.columns[texts.name], profile.data.options.get("date_order"))


def _standards(profile: Profile, texts: Tally) -> Iterator[tuple[str, tuple[str, ...], Any]]:
    """Give each relation that suits a column, with what is `usual` in it and what is `learnt`."""
    name, column = texts.name, profile.columns[texts.name]
    is_label = column.kind in ("category", "identifier")
    is_code = name in (*profile.data.schema["code"], *profile.keys, *profile.data.schema["place"])
    if column.kind == "number" or (is_label and not is_code and strays.may_be_amounts(texts)):
        numbers = Numbers.of(texts, column)
        if column.kind == "number" or strays.are_amounts(texts, numbers):
            yield NUMBER, (), numbers
            if numbers.style.unit:
                yield UNIT, _common(texts, numbers, strays.units_of), numbers
            return
    if column.kind == "date" or (is_label and strays.are_dates(texts)):
        dates = _dates(profile, texts)
        if styles := _common(texts.commonest(), dates, strays.date_styles):
            yield DATE, (), dates
        if styles and not dates.counting:
            yield DATE_STYLE, styles, dates
        return
    if is_label:
        is_date = texts.values.str.contains(_SHEET_DATE)
        if texts.values.filter(~is_date).str.contains(r"\d").any():  # which codes have
            yield MADE_DATE, (), None
        codes = texts.where(
            ~(is_date | texts.values.str.contains(NOT_AVAILABLE) | strays.are_blanks(texts.values))
        )
        if shapes := usual_shapes(codes, is_place=name in profile.data.schema["place"]):
            yield SHAPE, shapes, Masks.of(codes.where(have_shape(codes.values, shapes)))


def _common(
    texts: Tally, way: Numbers | Dates, style_of: Callable[[pl.Series], pl.Series]
) -> tuple[str, ...]:
    """Give the commonest style of the texts that can be read. Many may also do without a unit."""
    read = texts.where(way.read(texts.values))
    if 2 * read.total < texts.total and 2 * len(read.values) < len(texts.values):
        return ()
    styles = read.known_as(style_of(read.values))
    (_, first), *rest = sorted(zip(-styles.counts, styles.values, strict=True))
    return first, *(one for n, one in rest if not one and -n > MOST_BROKEN * read.total)
