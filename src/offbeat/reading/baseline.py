"""Read a source, and the baseline that it must match."""

from collections.abc import Mapping
from typing import Any

from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.errors import InputError, OptionError
from offbeat.reading.alike import read_like
from offbeat.reading.options import AS_TABLE, given_options
from offbeat.reading.reader import read
from offbeat.text.messages import Message, joined
from offbeat.text.wording import some


def read_sources(
    source: Any, baseline: Any, reading: Mapping[str, Any], *, as_table: bool
) -> tuple[LocalDataset, LocalDataset | None]:
    """Read both into memory. With `as_table`, a column of accounts is not taken for baskets."""
    if baseline is None:
        return _read(source, reading, as_table=as_table), None
    learnt = read_baseline(baseline, source, reading, as_table=as_table)
    return read_new(source, learnt, reading.get("show")), learnt


def refuse_late_options(reading: Mapping[str, Any]) -> None:
    if given := given_options(reading):
        raise OptionError(
            f"The data is already read, so {some(list(given))} cannot apply. "
            "Give reading options to offbeat.read."
        )


def for_accounts(reading: Mapping[str, Any], *, as_table: bool) -> dict[str, Any]:
    """Read the rows of accounts as a table, unless the user names another layout."""
    return {**reading, **AS_TABLE} if as_table and not reading.get("layout") else dict(reading)


def _read(source: Any, reading: Mapping[str, Any], *, as_table: bool) -> LocalDataset:
    if isinstance(source, LocalDataset):
        refuse_late_options(reading)
        return source
    return read(source, **for_accounts(reading, as_table=as_table))


def read_baseline(
    baseline: Any, source: Any, reading: Mapping[str, Any], *, as_table: bool
) -> LocalDataset:
    """Read the baseline with the options given, or else as the source was read."""
    if isinstance(source, Minable) and not isinstance(baseline, Minable):
        refuse_late_options(reading)
        reading = {**source.options, "layout": source.layout}
    # `show` is about the rows that are listed, and the baseline may lack its columns.
    return _read(baseline, {**reading, "show": None}, as_table=as_table)


def read_new(source: Any, baseline: LocalDataset, show: Any = None) -> LocalDataset:
    """Read rows as the baseline was read, so that no batch decides its own column types."""
    if isinstance(source, Minable) and source.sort.has_cells != baseline.sort.has_cells:
        cause = f"{source.name} was read as {source.layout} and the baseline as {baseline.layout}."
        raise InputError(joined([cause, Message("Read both with the same {--layout}.")]))
    return read_like(
        source, baseline, show=source.options.get("show") if isinstance(source, Minable) else show
    )
