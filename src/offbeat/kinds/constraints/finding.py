"""A constraint as a finding: its saved fields, its sentence, and how it is applied to new rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.constraints.cells import TypedCells, without_numbers
from offbeat.constraints.constraint import Constraint, Counts
from offbeat.constraints.counting import Counted, fitted, tallies_of
from offbeat.constraints.forms import FORMS, RULES
from offbeat.constraints.forms.condition import SAVED, Clause, Condition
from offbeat.constraints.forms.format import OF_FREE_TEXT
from offbeat.constraints.formulas.expression import Formula
from offbeat.data.arrays import Floats, Ints
from offbeat.data.items import Item
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable, Part
from offbeat.engine.running import Run
from offbeat.findings.description import WITHHELD, Context, Field
from offbeat.findings.json_format import type_name
from offbeat.findings.pictures import Picture
from offbeat.kinds.base.changes import Change
from offbeat.kinds.base.pattern import Frames, Recountable
from offbeat.kinds.constraints.picture import picture_of
from offbeat.reading.records import column_of
from offbeat.text.quoting import MARKED, reworded
from offbeat.text.wording import counted, listed

_LISTS = ("usual", "limits", "also")  # fields that older files lack
_NO_COLUMN = "The data has no column {!r}"
_NAMED = 6  # columns, where a sentence has no room for more
_FORMULA = pl.Struct(
    {
        "factor": pl.Float64,
        "powers": pl.List(pl.Int64),
        "offset": pl.Float64,
        "weights": pl.List(pl.Float64),
        "sum_power": pl.Int64,
        "tolerance": pl.Float64,
        "relative": pl.Float64,
        "steps": pl.List(pl.Float64),
    }
)
_SCHEMA = pl.Schema(
    {
        "form": pl.String(),
        "columns": pl.List(pl.String),
        "column": pl.String(),
        "count": pl.Int64(),
        "broken_count": pl.Int64(),
        "undecided_count": pl.Int64(),
        "disputed_count": pl.Int64(),
        "copy_count": pl.Int64(),
        "beyond_count": pl.Int64(),
        "also_count": pl.Int64(),
        "skipped_count": pl.Int64(),
        "skipped_broken_count": pl.Int64(),
        "skipped_where": pl.String(),
        "row_count": pl.Int64(),
        "expected": pl.Float64(),
        "row": pl.Int64(),
        "reasons": pl.List(pl.String),
        MARKED + "reasons": pl.List(pl.String),
        "relation": pl.String(),
        "given": pl.String(),
        "dates": pl.String(),
        "skipped": pl.List(pl.Struct({"column": pl.String, "value": pl.Float64})),
        "formula": _FORMULA,
        "usual": pl.List(pl.String),
        "limits": pl.List(pl.Float64),
        "also": pl.List(pl.String),
        "conditions": pl.List(SAVED),
    }
)


class ConstraintFinding(Recountable):
    name, title, tells = "constraints", "Constraints", "what nearly every row obeys"
    fields: ClassVar = {
        "form": Field("text"),
        "columns": Field(["text"]),
        "count": Field("integer"),
        "broken_count": Field("integer"),
        "undecided_count": Field("integer"),
        "row_count": Field("integer"),
        "reasons": Field(["text"], may_be="empty"),
        "skipped": Field(type_name(_SCHEMA["skipped"]), may_be="empty"),
        "conditions": Field(type_name(_SCHEMA["conditions"]), may_be="absent"),
        **{
            name: Field(type_name(_SCHEMA[name]), may_be="null")
            for name in ("column", "expected", "relation", "given", "dates", "formula")
        },
    }
    identity = ("form", "columns", "relation", "given")
    carried = ("column", "dates", "skipped", "formula", "conditions", *_LISTS)
    size = "broken_count"
    draws_from_rows = quotes_any_column = True

    def fact(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A formula is the same whichever of its columns is the result."""
        columns, own = pl.col("columns"), []
        is_set = pl.col("form").is_in(["formula", "placeholder", "duplicate", "unknown"])
        if "conditions" in frame:
            own.append(pl.col("conditions").list.eval(pl.element().struct.json_encode()))
        in_order = pl.when(is_set).then(columns.list.sort()).otherwise(columns)
        return frame.select("form", in_order, "relation", "given", *own)

    def n_to_review(self, frame: pl.DataFrame, *, checked: bool) -> pl.Expr:
        """Columns that are blank together are structure, and no fault."""
        return pl.col("broken_count") * (pl.col("form") != "unknown")

    def faults(self, finding: pl.DataFrame, rows: Ints, data: LocalDataset) -> pl.DataFrame:
        constraint, cells = _on_rows(finding, data)
        with np.errstate(all="ignore"):
            marks, likely = constraint.faults(cells, rows), constraint.likely_values(cells, rows)
        names = [[name for name, own in marks.items() if own[i]] for i in range(len(rows))]
        found = pl.DataFrame({"columns": names}, {"columns": pl.List(pl.String)})
        return found if likely is None else found.with_columns(likely_value=likely.cast(pl.String))

    def without_rows(self, finding: pl.DataFrame, rows: Ints, data: LocalDataset) -> pl.DataFrame:
        constraint, cells = _on_rows(finding, data)
        with np.errstate(all="ignore"):
            seen = constraint.inspect(cells)
            tally = constraint.tally(cells, seen.among(~np.isin(seen.rows, rows)))
        told = frame_of([Counted(constraint, tally)], 0, len(finding["reasons"].item()) or 1)
        return finding.with_columns(told.select("row", "reasons", MARKED + "reasons"))

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        """One that the data's columns do not suit is counted on no rows, and says why."""
        constraints = list(map(constraint_of, frame.iter_rows(named=True)))
        obstacles = {one: _obstacle(one, data) for one in constraints}
        suited = [one for one in constraints if not obstacles[one]]
        names = {column.name for column in data.columns}
        at_hand = [replace(one, also=tuple(n for n in one.also if n in names)) for one in suited]
        ready = dict(zip(suited, fitted(at_hand, data), strict=True))
        tallies = dict(zip(suited, tallies_of(list(ready.values()), data), strict=True))
        for one in suited:
            absent = (name for name in one.also if name not in names)
            tallies[one].examples.extend((0, 0, _NO_COLUMN.format(name)) for name in absent)
        for one in obstacles.keys() - tallies.keys():
            tallies[one] = Counts.total([])._replace(examples=[(0, 0, obstacles[one])])
        frame = frame_of(
            [Counted(ready.get(one, one), tallies[one]) for one in constraints], data.n_rows
        )
        is_suited = pl.Series([not obstacles[one] for one in constraints], dtype=pl.Boolean)
        return frame.with_columns(pl.col("row_count") * is_suited)

    def changes(self, frames: Frames, parameters: Mapping[str, Any]) -> list[Change]:
        """It fails when it is broken for the first time, or significantly more often."""
        # Placeholders and duplicates are faults themselves, and are a share of all the rows.
        is_fault = ~pl.col("form").is_in([*RULES, "unknown"])
        # A dependency whose groups have lost their usual values is as good as broken.
        broken = pl.col("broken_count") + pl.col("undecided_count")
        if "disputed_count" not in frames[0]:  # it was saved with those rows counted as obeying
            count, wrong, disputed = map(pl.col, ("count", "broken_count", "disputed_count"))
            frames = frames[0], frames[1].with_columns(count + disputed, wrong - disputed)
        tested = pl.when(is_fault).then("row_count").otherwise(pl.col("count") + broken)
        change = Change.of_share(
            "the share of rows at fault", frames, broken, tested, 2 * (broken + 1) / tested.clip(1)
        )
        was, now = (frame.select(broken).to_series().to_numpy() for frame in frames)
        is_first = ((was == 0) & (now > 0)) | (frames[1]["also_count"] > 0).to_numpy()
        log_p = np.where(is_first, -np.inf, change.log_p)
        return [
            change._replace(
                is_weaker=change.is_weaker | is_first, log_p=log_p, failure="which is worse"
            )
        ]

    def values_named(self, frame: pl.DataFrame) -> list[Item]:
        named = frame.filter(
            pl.col("relation").is_in(["=", "!="]) | (pl.col("form") == "consensus")
        )
        pairs = named.drop_nulls("given").select(pl.col("columns").list.last(), "given").rows()
        return [Item(f"{name}={value}", name, value=value) for name, value in pairs]

    def totals(self, frame: pl.DataFrame, data: Minable, column: str, run: Run) -> Floats:
        def total(finding: Mapping[str, Any]) -> float:
            constraint = constraint_of(finding)
            if not finding["broken_count" if constraint.is_rule else "count"]:
                return np.nan  # there are no rows to total
            work = partial(_total, fitted([constraint], data)[0], column)
            return data.merged(work, run, constraint.together, numbered=True)

        return np.array([total(row) for row in frame.iter_rows(named=True)], float)

    def records(self, finding: pl.DataFrame, data: Minable, *, checked: bool) -> Any:
        constraint = constraint_of(finding.row(0, named=True))
        if not finding["row_count"].item():
            return data.gathered(lambda part: part.source.clear())
        return data.gathered(partial(_records, fitted([constraint], data)[0]), constraint.together)

    def records_title(self, context: Context, *, checked: bool) -> str:
        return "Rows concerned"

    def withholding(self, frame: pl.DataFrame, columns: Collection[str]) -> pl.DataFrame:
        """A range's limits lie near its column's values, so they go too."""
        if "conditions" in frame:  # a user's rule, which is alone in its frame
            own = constraint_of(frame.row(0, named=True)) if frame.height else None
            if not isinstance(own, Condition) or all(
                one.item.unknown or one.column not in columns for one in own.conditions
            ):
                return frame
            return frame.with_columns(uncounted(own.withheld()).select("given", "conditions"))
        is_hidden = pl.col("columns").list.last().is_in(list(columns))
        is_range = is_hidden & (pl.col("form") == "range")
        if frame.select(is_range.any()).item():
            frame = frame.with_columns(
                pl.when(is_range).then([0.0, 0.0]).otherwise("limits").alias("limits")
            )
        is_hidden = is_range | (is_hidden & pl.col("given").is_not_null())
        return frame.with_columns(
            given=pl.when(is_hidden).then(pl.lit(WITHHELD)).otherwise("given")
        )

    def without_remarks(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Whatever was typed among numbers or dates, or garbled, may name someone."""
        is_typed = (pl.col("form") == "format") & pl.col("relation").is_in(OF_FREE_TEXT)
        reasons = pl.col("reasons")
        return frame.with_columns(pl.when(is_typed).then(reasons.list.head(0)).otherwise(reasons))

    def is_withheld(self, frame: pl.DataFrame) -> pl.Series:
        return frame["given"].eq_missing(WITHHELD)

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        def text(row: Mapping[str, Any]) -> str:
            untested = f"The {row['form']} on {listed(row['columns'][:_NAMED])} cannot be tested."
            statement = constraint_of(row).statement(row) if row["row_count"] else untested
            return " ".join([statement, *(f"{reason}." for reason in row["reasons"][:1])])

        return pl.lit(pl.Series(map(text, frame.iter_rows(named=True)), dtype=pl.String))

    def claim(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        def saved(row: Mapping[str, Any]) -> str:
            counts = {name.removeprefix("saved_"): n for name, n in row.items() if "saved_" in name}
            return constraint_of(row).statement({**row, **counts}).removesuffix(".")

        return pl.lit(pl.Series(map(saved, frame.iter_rows(named=True)), dtype=pl.String))

    def text(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        """After a verdict comes the worst of the new rows, or why there is none."""
        example = pl.format(" {}.", pl.col("reasons").list.first()).fill_null("")
        skipped = pl.Series(map(_on_skipped, frame.iter_rows(named=True)), dtype=pl.String)
        return super().text(frame, context) + (example if "reason" in frame else "") + skipped

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        return picture_of(constraint_of(finding), finding, context)

    def damage(self, finding: Mapping[str, Any]) -> str | None:
        if finding["form"] not in FORMS:
            return f"{finding['form']!r} is not a form of constraint"
        is_sound = FORMS[finding["form"]].is_sound(finding)
        return None if is_sound else f"a constraint of the form {finding['form']} is incomplete"


def _on_skipped(row: Mapping[str, Any]) -> str:
    if not (n_rows := row.get("skipped_count")):
        return ""
    breaking = f"{n:,}" if (n := row["skipped_broken_count"]) else "none"
    return (
        f" This leaves out {counted(n_rows, 'row')} where {row['skipped_where']}, "
        f"of which {breaking} would break it."
    )


def constraint_of(row: Mapping[str, Any]) -> Constraint:
    saved: dict[str, Any] = row["formula"] or {}
    parts: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in saved.items()}
    formula = Formula(**parts) if saved else None
    skipped = tuple((one["column"], one["value"]) for one in row["skipped"])
    fields = {name: row[name] for name in ("column", "relation", "given", "dates")}
    fields |= {name: tuple(row.get(name) or ()) for name in _LISTS}
    fields["conditions"] = tuple(map(Clause.loaded, row.get("conditions") or ()))
    return FORMS[row["form"]](tuple(row["columns"]), skipped=skipped, formula=formula, **fields)


def frame_of(
    found: Sequence[Counted], n_rows: int, most_examples: int | None = None
) -> pl.DataFrame:
    def row(one: Counted) -> dict[str, Any]:
        constraint, tally, expected, _ = one
        examples = constraint.examples(tally)[:most_examples]
        formula = constraint.formula and asdict(constraint.formula)
        return {
            **vars(constraint),
            **tally._asdict(),
            "form": constraint.form,
            **{name: list(getattr(constraint, name)) for name in ("columns", *_LISTS)},
            "row_count": n_rows,
            "expected": expected,
            "row": constraint.first_row(tally) if examples and tally.broken_count else None,
            "reasons": reworded(examples),
            MARKED + "reasons": examples,
            "skipped": [{"column": name, "value": value} for name, value in constraint.skipped],
            "conditions": [clause.saved() for clause in constraint.conditions],
            "formula": formula
            and {k: list(v) if isinstance(v, tuple) else v for k, v in formula.items()},
        }

    rows = [row(one) for one in found]
    return pl.DataFrame(
        [
            pl.Series(name, [one[name] for one in rows], dtype, strict=False)
            for name, dtype in _SCHEMA.items()
            if name != "conditions" or any(one[name] for one in rows)
        ]
    )


def uncounted(constraint: Constraint) -> pl.DataFrame:
    return frame_of([Counted(constraint, Counts.total([]))], 0)


def _on_rows(finding: pl.DataFrame, data: LocalDataset) -> tuple[Constraint, TypedCells]:
    return fitted([constraint_of(finding.row(0, named=True))], data)[0], TypedCells.of(data)


@np.errstate(all="ignore")
def _records(constraint: Constraint, part: Part) -> pl.DataFrame:
    cells = TypedCells.of(part)
    seen = constraint.inspect(cells)
    rows, name = seen.rows[seen.worst_first()], "likely_value"
    if not constraint.is_cellwise or (likely := constraint.likely_values(cells, rows)) is None:
        return part.source[rows]
    while name in part.source.columns:
        name += "_"
    return part.source[rows].hstack([likely.cast(pl.String).alias(name)])


@np.errstate(all="ignore")
def _total(constraint: Constraint, column: str, part: Part, _: Run) -> float:
    rows = constraint.inspect(TypedCells.of(part)).rows
    return float(column_of(part.table, column)[rows].cast(pl.Float64).sum())


def _obstacle(constraint: Constraint, data: Minable) -> str:
    """Say why the data cannot be held to a constraint, or give ""."""
    kinds = {column.name: column.kind for column in data.columns if data.sort.has_cells}
    for name in constraint.columns:
        if name not in kinds:
            return _NO_COLUMN.format(name)
    if isinstance(constraint, Condition):
        return constraint.obstacle(TypedCells(data.overview(), data.columns))
    if constraint.form not in ("formula", "order", "range") or constraint.relation in ("=", "!="):
        return ""
    measures = constraint.columns[-1:] if constraint.form == "range" else constraint.columns
    for name in measures if constraint.form != "formula" else ():
        if bool(constraint.dates) != (kinds[name] == "date"):
            return f"{name!r} {'no longer holds' if constraint.dates else 'now holds'} dates"
    texts = [name for name in measures if kinds[name] not in ("number", "date")]
    return next((f"{name!r} holds text" for name in without_numbers(data, texts)), "")
