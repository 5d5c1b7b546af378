"""Reading the rows to score, and the baseline that they must match."""

from collections.abc import Mapping
from typing import Any

from offbeat.dataset import Dataset, Minable
from offbeat.errors import InputError, OptionError
from offbeat.reading import read, read_like


def read_rows(source: Any, reading: Mapping[str, Any], *, as_table: bool = False) -> Dataset:
    """Read a source. With `as_table`, a column of accounts is not taken for one of baskets."""
    options = dict(reading)
    if as_table and not isinstance(source, Minable) and not options.get("layout"):
        options["layout"] = "table"
    data = read(source, **options)
    if not isinstance(data, Dataset):
        raise OptionError("Finding outliers this way needs the data in memory.")
    return data


def read_baseline(
    baseline: Any, source: Any, reading: Mapping[str, Any], *, as_table: bool
) -> Dataset:
    """Read the baseline with the options given, or else as the source was read."""
    if isinstance(source, Minable) and not isinstance(baseline, Minable):
        read(source, **reading)  # refuses options that come too late
        reading = {**source.options, "layout": source.layout}
    # --show is about the rows that are listed, and the baseline may lack its columns.
    return read_rows(baseline, {**reading, "show": None}, as_table=as_table)


def read_new(source: Any, baseline: Dataset, show: Any = None) -> Dataset:
    """Read rows as the baseline was read, so that no batch decides its own column types."""
    if isinstance(source, Minable) and (source.layout == "table") != (baseline.layout == "table"):
        raise InputError(
            f"{source.name} was read as {source.layout} and the baseline as {baseline.layout}. "
            "Read both with the same --layout."
        )
    return read_like(
        source, baseline, show=source.options.get("show") if isinstance(source, Minable) else show
    )
