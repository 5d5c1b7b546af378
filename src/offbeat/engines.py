"""Read sources with the engine that they belong to."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from types import ModuleType
from typing import Any, cast

from offbeat.data.schema import LINE_ROLES
from offbeat.data.sorts import TABLES
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.findings.allowed import left_out
from offbeat.findings.result import Result
from offbeat.findings.views import reading_of
from offbeat.options.option import Options
from offbeat.reading import baseline as local
from offbeat.reading import reader, sides
from offbeat.reading.databases.locating import selected

_CHOOSING = ("layout", "basket", "item", "order", "by")  # options that say how to take lines


def read_sources(
    source: Any, baseline: Any, reading: Mapping[str, Any], *, as_table: bool = False
) -> tuple[Minable, Minable | None]:
    """Read a source, and its baseline if it has one, with the engine that they belong to."""
    (source, baseline), reading = selected([source, baseline], reading)
    if spark := _spark_reader(source, baseline):
        both: tuple[Minable, Minable | None] = spark.read_sources(
            source, baseline, reading, as_table=as_table
        )
        return both
    return local.read_sources(source, baseline, reading, as_table=as_table)


def read_sides(source: Any, baseline: Any, reading: Mapping[str, Any]) -> Minable:
    """Read both as one. Data that is already read lends its options to the other side."""
    (source, baseline), reading = selected([source, baseline], reading)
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


def _again(data: Minable, reading: Mapping[str, Any]) -> Minable:
    """Take the same records with other options, if they are still at hand. The schema stays."""
    if spark := _spark_reader(data):
        return cast(Minable, spark.read_again(data, reading))
    if not isinstance(data, LocalDataset) or data.records_read is None:
        return data
    other = reader.read_records(data.records_read, data.name, reader.checked_settings(reading))
    return replace(other, decided=data.decided)


def views_to_scan(data: Minable, options: Options) -> tuple[Minable, Minable | None]:
    """Lines are a table first, and also baskets or sequences, unless the user chose one way."""
    # The options that data was read with include those that its schema gave.
    read_with = {} if "schema" in data.options else data.options
    chosen = (one.get(key) for one in (options, read_with) for key in _CHOOSING)
    if any(value and value != "log" for value in chosen):
        return data, None
    if data.keys:
        others = {one.name for one in data.columns if one.chosen}.difference(data.mined)
        if data.is_log or others.difference(data.schema["label"]):
            data = _again(data, reading_of(data.options))
    if data.layout not in TABLES:
        return data, None
    roles = {role: [n for n in data.schema[role] if n not in left_out(data)] for role in LINE_ROLES}
    if not (roles["item"] and roles["basket"] and tuple(roles["basket"]) == data.schema["basket"]):
        return data, None
    own = {role: one if role == "basket" else one[0] for role, one in roles.items() if one}
    lines = _again(data, reading_of(data.options, own))
    return data, None if lines is data else lines


def dataset_for(view: Result, found: Result, data: Minable) -> Minable:
    """Take new data as one view of some findings took its own."""
    if "lines" not in found.data or view.data["layout"] == data.layout:
        return data
    if view.data["layout"] in TABLES:
        return _again(data, reading_of(data.options))
    # New rows may lack the descriptions or the quantities.
    lines = found.data["lines"]
    absent = {key for key in ("label", "quantity") if lines.get(key) not in data.source_columns}
    return _again(data, reading_of(data.options, {k: lines[k] for k in lines.keys() - absent}))
