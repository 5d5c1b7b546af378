"""Each finding about a log shows one of its real lines, and says where that is."""

from dataclasses import replace

import polars as pl

from offbeat.engine.local import LocalDataset
from offbeat.findings.behind import Locator
from offbeat.findings.faults import records_at_fault
from offbeat.findings.section import Section

_MOST = 200  # findings. A longer list is for a program, which can ask for rows
_LONGEST = 300  # characters


def with_examples(section: Section, log: LocalDataset, *, checked: bool) -> Section:
    """Add `example`, and its `file` and `line`."""
    if section.frame.height > _MOST:
        return section
    frame, locator = section.frame, Locator(log, checked=checked)
    each = (locator.behind(section.description, frame[place]) for place in range(frame.height))
    firsts = (one.sort(~pl.col("at_fault"), "record")["record"].first() for one in each)
    records = pl.Series(list(firsts), dtype=pl.Int64)
    if "row" in frame:  # as its origin was found
        records = records_at_fault(frame, log).fill_null(records)
    text = log.source["text"].gather(records).str.extract(".*", 0).str.strip_chars()
    short = pl.when(text.str.len_chars() > _LONGEST).then(text.str.head(_LONGEST) + " ...")
    frame = frame.with_columns(example=short.otherwise(text))
    if log.origins is not None:
        places = log.origins.select(pl.all().gather(records)).cast({pl.Categorical: pl.String})
        frame = frame.with_columns(places)
    return replace(section, frame=frame)
