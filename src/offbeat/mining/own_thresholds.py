"""Minimum counts of their own for some items, for groups, or in step with each item's count."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.engine.minable import Minable
from offbeat.errors import InputError, OptionError
from offbeat.mining.selection import matching, select
from offbeat.mining.thresholds import Share, count_of, settings, share
from offbeat.options.values import whole_number

PerItem = Mapping[str, Any] | Iterable[str] | None
Groups = str | os.PathLike[str] | None


@dataclass(frozen=True)
class OwnThresholds:
    """An itemset qualifies at the lowest minimum among its items."""

    item_count: list[tuple[str, Any]]
    item_support: list[tuple[str, Any]]
    groups: Groups
    beta: Share | None
    max_spread: Share | None

    @classmethod
    def of(
        cls,
        item_count: PerItem = None,
        item_support: PerItem = None,
        groups: Groups = None,
        beta: Share | None = None,
        max_spread: Share | None = None,
    ) -> Self:
        counts = settings("--item-count", item_count)
        return cls(counts, settings("--item-support", item_support), groups, beta, max_spread)

    def __bool__(self) -> bool:
        return bool(self.parameters)

    @property
    def parameters(self) -> dict[str, Any]:
        given = {
            "item_count": dict(self.item_count) or None,
            "item_support": dict(self.item_support) or None,
            "groups": self.groups and Path(self.groups).name,
            "beta": self.beta,
            "max_spread": self.max_spread,
        }
        return {name: value for name, value in given.items() if value is not None}

    def minimums(self, data: Minable, general: int) -> Ints:
        """Give each item's minimum: the lowest that names it, else by β, else the general one."""
        general = min(general, data.n_rows + 1)
        minimums = np.full(len(data.items), general, np.int64)
        if self.beta is not None:
            beta = share("--beta", self.beta, zero=True)
            minimums = np.maximum(
                -(-data.item_counts * beta.numerator // beta.denominator), general
            )
        named = np.zeros(len(data.items), bool)
        for chosen, minimum in self._named(data):
            minimum = min(minimum, data.n_rows + 1)
            minimums[chosen & (~named | (minimums > minimum))] = minimum
            named |= chosen
        return minimums

    def spread(self, n_rows: int) -> int:
        """Give the most by which the counts of an itemset's items may differ, or -1."""
        if self.max_spread is None:
            return -1
        return int(share("--max-spread", self.max_spread, zero=True) * n_rows)

    def _named(self, data: Minable) -> Iterator[tuple[Any, int]]:
        for pattern, count in self.item_count:
            count = int(count) if isinstance(count, str) and count.isdecimal() else count
            yield select("--item-count", [pattern], data.items), whole_number("--item-count", count)
        for pattern, support in self.item_support:
            minimum = count_of(share("--item-support", support), data.n_rows)
            yield select("--item-support", [pattern], data.items), minimum
        if self.groups is not None:
            # A catalogue may well list items that this data lacks, but not only those.
            matched = False
            for patterns, text in _read_groups(Path(self.groups)):
                chosen = data.items.names.is_in(patterns).to_numpy(writable=True)
                for pattern in set(patterns) - set(data.items.names.filter(chosen)):
                    chosen |= matching(pattern, data.items)
                matched |= bool(chosen.any())
                if text.isdecimal():
                    yield chosen, whole_number("A minimum in --groups", int(text))
                else:
                    yield chosen, count_of(share("A minimum in --groups", text), data.n_rows)
            if not matched:
                raise OptionError("--groups: none of the file's items is in the data.")


def _read_groups(path: Path) -> Iterator[tuple[list[str], str]]:
    """Give each minimum with its items. A line without a minimum takes its group's."""
    from offbeat.reading import read

    lines = read(path, layout="table", header=True).source
    lines = lines.rename(lambda name: name.strip().lower())
    if not {"item", "group", "minimum"} <= set(lines.columns):
        raise InputError(f"{path.name}: a groups file has the columns item, group and minimum.")
    cells = pl.col("item", "group", "minimum").cast(pl.String).str.strip_chars().replace("", None)
    stated = pl.col("minimum").drop_nulls()
    lines = lines.select(cells).drop_nulls("item")
    of_group = pl.when(pl.col("group").is_not_null() & (stated.n_unique().over("group") == 1))
    lines = lines.with_columns(
        pl.col("minimum").fill_null(of_group.then(stated.first().over("group")))
    )
    for item in lines.filter(pl.col("minimum").is_null())["item"]:
        raise InputError(f"{path.name}: {item!r} has no minimum, and its group has no single one.")
    for minimum, items in lines.group_by("minimum", maintain_order=True).agg("item").iter_rows():
        yield items, minimum
