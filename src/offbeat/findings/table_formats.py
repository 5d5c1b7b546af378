"""Write findings as CSV or Parquet."""

from typing import IO

import polars as pl

from offbeat.findings import tables
from offbeat.findings.result import Result

# What a spreadsheet would run. A leading apostrophe is marked too, so the mark can be undone.
_FORMULA = "^(\\s*[=+\\-@\uff1d\uff0b\uff0d\uff20]|['\t\r\n])"
_OF_PICTURES = ("peers", "more_peers", "changes")


def write_csv(found: Result, file: IO[bytes]) -> None:
    for i, batch in enumerate(tables.uniform_batches(found)):
        schema = batch.drop(_OF_PICTURES, strict=False).schema
        cells = batch.select(_cell(name, dtype) for name, dtype in schema.items())
        cells.write_csv(file, include_header=i == 0)


def _cell(name: str, dtype: pl.DataType) -> pl.Expr:
    field = pl.col(name)
    if dtype.is_nested():
        wrapped = pl.struct(x=field).struct.json_encode()
        encoded = wrapped.str.strip_prefix('{"x":').str.strip_suffix("}")
        return pl.when(field.is_not_null()).then(encoded).alias(name)
    return field.str.replace(_FORMULA, "'$1") if dtype == pl.String else field


def write_parquet(found: Result, file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    batches = tables.uniform_batches(found)
    with ParquetWriter(file, next(batches).to_arrow().schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_table(batch.to_arrow())
