"""Which record is at fault, where a finding names a `row` that may have several."""

import polars as pl

from offbeat.engine.local import LocalDataset
from offbeat.text.quoting import MARKED

# Like the marked sentences, this field is in no export. It has the `position` of an event in its
# sequence, from 1, or the name of an `item` in its basket.
FAULT = MARKED + "fault"
FAULTS = MARKED + "faults"  # the same for each of a finding's `rows`
FAULT_TYPE = pl.Struct({"position": pl.Int64, "item": pl.String})


def records_at_fault(findings: pl.DataFrame, data: LocalDataset) -> pl.Series:
    """Give each finding's record, from 0. It is null where no single line of its row is blamed."""
    rows = findings["row"].cast(pl.Int64).alias("record") - 1
    if data.row_of_record is None:
        return rows
    if FAULT not in findings:
        return rows.clear(len(rows))
    positions, items = findings[FAULT].struct.unnest()
    return data.records_at(rows, positions - 1).fill_null(data.records_holding(rows, items))
