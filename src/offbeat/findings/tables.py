"""Findings as users see them: with sentences, and names in place of ids, a batch at a time."""

from collections.abc import Iterator

import polars as pl

from offbeat.data.arrays import in_order, looked_up
from offbeat.engine.running import refuse_fork
from offbeat.findings.ids import with_ids
from offbeat.findings.result import BATCH, Result
from offbeat.findings.section import Section
from offbeat.text.quoting import MARKED


def described(found: Result, section: Section, start: int, length: int) -> pl.DataFrame:
    """Give some of a section's findings with all their fields, and with item ids."""
    refuse_fork()
    frame = with_ids(section.description, section.frame.slice(start, length), found.items)
    if found.described:
        return frame
    frame = section.description.with_derived(frame)
    text = section.description.text(frame, found.context_of(section))
    return frame.with_columns(text=text).drop(pl.selectors.starts_with(MARKED))


def exported(found: Result, section: Section, start: int, length: int) -> pl.DataFrame:
    """As `described`, with `kind`, with names, and in the few types that every export has."""
    frame = described(found, section, start, length)
    head = {"kind": section.kind}
    if found.kind == "check":
        head = {"kind": "check", "checked": section.kind}
    fields = [name for name in frame.columns if name not in {*head, "text", "id"}] + ["id"]
    frame = frame.select(
        "text", *(_field(name, frame.schema[name], section, found) for name in fields)
    )
    labels = [pl.repeat(word, pl.len()).alias(name) for name, word in head.items()]
    return frame.select(*labels, pl.all())


def batches(found: Result, section: Section) -> Iterator[pl.DataFrame]:
    for start in range(0, section.frame.height, BATCH):
        yield exported(found, section, start, BATCH)


def uniform_batches(found: Result) -> Iterator[pl.DataFrame]:
    """Give every section's batches with the fields of all sections. The first batch is empty."""
    empties = [exported(found, section, 0, 1).clear() for section in found.sections]
    # A field may be one item in one kind and a list in another, as `left` is.
    lists = {name for one in empties for name, dtype in one.schema.items() if dtype == pl.List}

    def joined(*frames: pl.DataFrame) -> pl.DataFrame:
        alike = (
            one.with_columns(pl.concat_list(n) for n in lists if one.schema.get(n) == pl.String)
            for one in frames
        )
        return pl.concat(alike, how="diagonal_relaxed")

    empty = joined(*empties or [pl.DataFrame(schema={"kind": pl.String, "text": pl.String})])
    empty = empty.select(pl.exclude("id"), pl.col("^id$"))
    yield empty
    for section in found.sections:
        for batch in batches(found, section):
            yield joined(empty, batch)


def _field(name: str, dtype: pl.DataType, section: Section, found: Result) -> pl.Expr:
    field = pl.col(name)
    if name not in section.description.item_fields:
        plain = field.cast(_plain(dtype))
        return plain.fill_nan(None) if dtype.is_float() else plain  # JSON has no NaN
    if dtype == pl.List:
        is_set = section.description.fields[name].is_set
        return looked_up(in_order(field) if is_set else field, found.items.names)
    return pl.lit(found.items.names).gather(field.cast(pl.Int32)).alias(name)


def _plain(dtype: pl.DataType) -> pl.DataType:
    if isinstance(dtype, pl.List):
        return pl.List(_plain(dtype.inner))  # type: ignore[arg-type]
    if isinstance(dtype, pl.Struct):
        return pl.Struct({name: _plain(inner) for name, inner in dtype})  # type: ignore[arg-type]
    if dtype.is_integer():
        return pl.Int64()
    if dtype.is_numeric():
        return pl.Float64()
    return dtype if dtype == pl.Boolean else pl.String()
