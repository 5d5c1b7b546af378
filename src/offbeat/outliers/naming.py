"""What a source calls its rows, where they are baskets or sequences with names."""

import polars as pl

from offbeat.engine.local import LocalDataset
from offbeat.reading.records import column_of
from offbeat.reading.text import as_text


def names_of(data: LocalDataset) -> pl.Series | None:
    """Name each row as its header does, or its first line of long data: `invoice=536365`."""
    if data.names:
        return column_of(data.source, data.names[0])
    if data.row_of_record is None:
        return None
    firsts = data.first_lines
    parts = [
        f"{name}=" + as_text(column_of(data.source, name).gather(firsts)) for name in data.keys
    ]
    return pl.select(pl.concat_str(parts, separator=", ")).to_series()
