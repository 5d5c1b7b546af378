"""Read a source with the engine that it belongs to."""

import sys
from collections.abc import Mapping
from typing import Any

from offbeat.engine.local import LocalDataset as Dataset  # noqa
from offbeat.engine.minable import Minable
from offbeat.reading import baseline as local


def read_sources(
    source: Any, baseline: Any, reading: Mapping[str, Any], *, as_table: bool = False
) -> tuple[Minable, Minable | None]:
    """Read a source and its baseline, if it has one. `as_table` is for rows of accounts."""
    # Nothing can be on Spark until one of these has been imported.
    if sys.modules.keys() & {"pyspark.sql", "offbeat.spark"}:
        from offbeat.spark import reader as spark

        if spark.is_on_spark(source) or spark.is_on_spark(baseline):
            return spark.read_sources(source, baseline, reading, as_table=as_table)
    return local.read_sources(source, baseline, reading, as_table=as_table)


def read(source: Any, **options: Any) -> Any:
    return read_sources(source, None, options)[0]
