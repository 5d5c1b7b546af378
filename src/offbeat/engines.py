"""Read sources with the engine that they belong to."""

import sys
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from offbeat.engine.minable import Minable
from offbeat.reading import baseline as local
from offbeat.reading import sides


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
    from offbeat.spark import reader

    return reader if any(map(reader.is_on_spark, sources)) else None
