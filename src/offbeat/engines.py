"""Read sources with the engine that they belong to."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any

from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.findings.result import Result
from offbeat.findings.views import LINE_ROLES, reading_of_lines
from offbeat.reading import baseline as local
from offbeat.reading import reader, sides


def read_sources(
    source: Any, baseline: Any, reading: Mapping[str, Any], *, as_table: bool = False
) -> tuple[Minable, Minable | None]:
    """Read a source, and its baseline if it has one, with the engine that they belong to."""
    if spark := _spark_reader(source, baseline):
        both: tuple[Minable, Minable | None] = spark.read_sources(
            source, baseline, reading, as_table=as_table
        )
        return both
    return local.read_sources(source, baseline, reading, as_table=as_table)


def read_sides(source: Any, baseline: Any, reading: Mapping[str, Any]) -> Minable:
    """Read both as one. Data that is already read lends its options to the other side."""
    if read := [side for side in (baseline, source) if isinstance(side, Minable)]:
        local.refuse_late_options(reading)
        reading = {**read[0].options, "layout": read[0].layout}
    data: Minable = (_spark_reader(source, baseline) or sides).read_sides(source, baseline, reading)
    return data


def is_local(source: Any) -> bool:
    return _spark_reader(source) is None


def _spark_reader(*sources: Any) -> ModuleType | None:
    # Nothing can be on Spark until one of these has been imported.
    if not sys.modules.keys() & {"pyspark.sql", "offbeat.spark"}:
        return None
    from offbeat.spark import reader as spark

    return spark if any(map(spark.is_on_spark, sources)) else None


def read_again(data: Minable, reading: Mapping[str, Any]) -> Minable | None:
    """Take the same records with other options, if they are still at hand. The schema stays."""
    if spark := _spark_reader(data):
        again: Minable | None = spark.read_again(data, reading)
        return again
    assert isinstance(data, LocalDataset)
    if data.records_read is None:
        return None
    other = reader.read_records(data.records_read, data.name, reader.checked_settings(reading))
    return replace(other, decided=data.decided)


def datasets_for(views: Sequence[Result], data: Minable) -> list[Minable]:
    """Take new data as each view of some findings took its own."""
    datasets = []
    for view in views:
        is_alike = len(views) == 1 or view.data["layout"] == data.layout
        own = {k: v for k, v in data.options.items() if k not in ("layout", *LINE_ROLES)}
        is_table = view.data["layout"] == "table"
        reading = (
            own | {"layout": "table"} if is_table else reading_of_lines(own, view.data["options"])
        )
        again = None if is_alike else read_again(data, reading)
        datasets.append(data if again is None else again)
    return datasets
