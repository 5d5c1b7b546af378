"""A user's own conditions on cells, such as `0<=age<=120`. They are never searched for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from offbeat.constraints.cells import TypedCells
from offbeat.constraints.cellwise.strays import are_blanks
from offbeat.constraints.constraint import Constraint, Inspection, Proposal, with_exceptions
from offbeat.constraints.profile import Profile
from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.items import Item, Items
from offbeat.data.notation import write_date
from offbeat.data.recoding import marks_of
from offbeat.findings.description import WITHHELD
from offbeat.reading.columns.cleaning import known_texts
from offbeat.reading.columns.dates import parse_dates
from offbeat.reading.columns.numbers import NumberStyle
from offbeat.reading.records import column_of
from offbeat.text.quoting import REMARK, quotation
from offbeat.text.wording import quoted

_LONGEST = 60  # characters of a quoted cell
SAVED = pl.Struct(
    {**Items.of([]).frame.schema, "needs": pl.String, "is_premise": pl.Boolean}  # a `Clause`
)


class Clause(NamedTuple):
    item: Item
    needs: str | None = None  # "number" or "date", where it compares the cells as such
    is_premise: bool = False  # it stands before the arrow

    @classmethod
    def loaded(cls, saved: Mapping[str, Any]) -> Self:
        own = {name: value for name, value in saved.items() if name not in cls._fields}
        return cls(Item(**own), saved["needs"], saved["is_premise"])

    def saved(self) -> dict[str, Any]:
        return {**asdict(self.item), "needs": self.needs, "is_premise": self.is_premise}

    @property
    def column(self) -> str:
        return str(self.item.column)

    def typed(self, cells: TypedCells) -> pl.Series:
        """Give its column in the type that it needs. A few strays can make numbers read as text."""
        own = column_of(cells.table, self.column)
        if self.needs in (None, cells.columns[self.column].kind):
            return own
        texts = own if own.dtype == pl.String else pl.Series([None] * len(own), dtype=pl.String)
        if self.needs == "date":
            return parse_dates(texts, cells.columns[self.column].date_order)
        return NumberStyle().parse(texts)

    def judged(self, cells: TypedCells) -> tuple[Bools, Bools, Bools]:
        """Mark the rows where it is true, those where it is false, and those with a stray."""
        typed = self.typed(cells)
        is_true = marks_of(typed.to_frame(self.column), self.item)
        is_blank, is_stray = typed.is_null().to_numpy(), np.zeros(cells.n_rows, bool)
        if self.needs and is_blank.any():
            column = cells.columns[self.column]
            texts = known_texts(cells.raw(self.column).filter(is_blank), column.missing)
            # With --missing -999, reading also takes -999.0 for unknown.
            is_code = NumberStyle().parse(texts).is_not_null() & (column.kind == "number")
            is_stray[is_blank] = ~(are_blanks(texts) | is_code).fill_null(True).to_numpy()
        return is_true, ~is_true & (~is_blank | self.item.unknown), is_stray

    def words(self) -> str:
        item = self.item
        if item.unknown:
            return f"{item.column} is {'known' if item.negated else 'unknown'}"
        if self.needs == "date" and item.closed:  # an item has these edges only in seconds
            starts, ends = item.closed in ("left", "both"), item.closed in ("right", "both")
            edges = ("after", item.low, starts), ("before", item.high, ends)
            span = (
                f"{'on or ' * is_in}{word} {write_date(edge).replace('T', ' ')}"
                for word, edge, is_in in edges
                if edge is not None
            )
            item = replace(item, value=" and ".join(span))
        words, denied = str(Items.of([item]).clauses[0]), f"{item.column} is not "
        is_span = None not in (item.low, item.high) and item.low != item.high
        return words.replace(denied, f"{denied}both ", 1) if is_span else words


class Condition(Constraint):
    """A row that meets every premise must meet the other `conditions`.

    One that is false breaks it, whatever else is unknown. Text among numbers or dates is taken
    against the rule, so that it cannot pass as an unknown cell does.
    """

    form = "condition"

    @classmethod
    def of(cls, clauses: Sequence[Clause]) -> Self:
        columns = tuple(dict.fromkeys(one.column for one in clauses))
        return cls(columns, columns[-1], conditions=tuple(clauses))

    @classmethod
    def proposals(cls, profile: Profile) -> Iterator[Proposal]:
        return iter(())

    @classmethod
    def is_sound(cls, saved: Mapping[str, Any]) -> bool:
        each = saved.get("conditions") or [None]
        needed = ("name", "unknown", "negated", "multivalued", "is_premise")
        return super().is_sound(saved) and all(
            one and one["column"] in saved["columns"] and None not in map(one.get, needed)
            for one in each
        )

    def withheld(self) -> Self:
        """Give it without the values that it names."""
        clauses = tuple(
            one._replace(item=Item(WITHHELD, one.column, value=WITHHELD, negated=one.item.negated))
            for one in self.conditions
        )
        return replace(self, given=WITHHELD, conditions=clauses)

    def obstacle(self, cells: TypedCells) -> str:
        """Say why these cells cannot be held to it, or give ""."""
        if self.given == WITHHELD:
            return "It was saved without its values"
        for one in self.conditions:
            own = cells[one.column]
            if not (one.typed(cells).count() or are_blanks(known_texts(own.unique(), ())).all()):
                return f"{one.column!r} holds no {one.needs}s"
        return ""

    def inspect(self, cells: TypedCells) -> Inspection:
        judged = [one.judged(cells) for one in self.conditions]
        true, false, stray = (np.array(marks) for marks in zip(*judged, strict=True))
        is_premise = np.array([one.is_premise for one in self.conditions])
        covered, wrong = (true | stray)[is_premise].all(axis=0), false | stray
        broken = covered & wrong[~is_premise].any(axis=0)
        obeyed = covered & ~broken & true[~is_premise].all(axis=0)
        rows = np.flatnonzero(broken)

        def example(i: int) -> str:
            told = {
                one.column: _told(one, cells, int(rows[i]), is_stray=is_stray)
                for one, is_wrong, is_stray in zip(
                    self.conditions, wrong[:, rows[i]], stray[:, rows[i]], strict=True
                )
                if is_wrong
            }
            return f"Row {cells.row(rows[i])} has {', and '.join(told.values())}"

        # Strays come first, since nothing else would tell of them. Then come the furthest out.
        severity = np.where(stray[:, rows].any(axis=0), np.inf, self._excess(cells)[rows])
        n_undecided = int((covered & ~broken & ~obeyed).sum())
        return Inspection(int(obeyed.sum()), len(rows), rows, severity, example, n_undecided)

    def faults(self, cells: TypedCells, rows: Ints) -> dict[str, Bools]:
        marks = defaultdict[str, Bools](lambda: np.zeros(len(rows), bool))
        for one in self.conditions:
            _, false, stray = one.judged(cells)
            marks[one.column] |= (false | stray)[rows]
        return marks

    def _excess(self, cells: TypedCells) -> Floats:
        excess = np.zeros(cells.n_rows)
        for one in self.conditions:
            if one.item.closed and not (one.is_premise or one.item.negated):
                values, (low, high) = cells.floats(one.column), (one.item.low, one.item.high)
                excess = excess if low is None else np.fmax(excess, low - values)
                excess = excess if high is None else np.fmax(excess, values - high)
        return excess

    def statement(self, counts: Mapping[str, Any]) -> str:
        premises, claims = (
            " and ".join(one.words() for one in self.conditions if one.is_premise == side)
            for side in (True, False)
        )
        if premises and not counts["count"] + counts["broken_count"] + counts["undecided_count"]:
            return f"Where {premises}, {claims}: there is no such row."
        if premises:
            return with_exceptions(f"Where {premises}, {claims}", counts, "")
        which = f"with a known {self.column}" if len(self.columns) == 1 else "that test it"
        return with_exceptions(claims, {**counts, "undecided_count": 0}, which)


def _told(clause: Clause, cells: TypedCells, row: int, *, is_stray: bool) -> str:
    name = clause.column
    if is_stray:
        text = quoted(str(cells.raw(name)[row]), _LONGEST)
        return f"{name} {quotation(text, REMARK + name)}, which is not a {clause.needs}"
    if cells[name][row] is None:
        return f"no {name}"
    if cells.is_text(name) or cells.is_date(name) or cells.columns[name].is_duration:
        return f"{name} {cells.quoted(name, row)}"
    return f"{name} {cells.in_full(name, row, with_offset=False)}"  # rounded, it might seem to obey
