"""Minimum counts of their own for some items, for groups, or in step with each item's count."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.engine.minable import Minable
from offbeat.errors import InputError, OptionError
from offbeat.kinds.base.selection import matching, select
from offbeat.kinds.base.thresholds import count_of
from offbeat.options.option import Options
from offbeat.options.values import FilePath, share, whole_number
from offbeat.reading.reader import read
from offbeat.text.messages import Message, flag


@dataclass(frozen=True)
class OwnThresholds:
    """An itemset qualifies at the lowest minimum among its items (Liu, Hsu and Ma, 1999)."""

    item_count: list[tuple[str, Any]] | None = None
    item_support: list[tuple[str, Any]] | None = None
    groups: FilePath | None = None
    beta: Fraction | None = None
    max_spread: Fraction | None = None

    @classmethod
    def of(cls, options: Options) -> Self:
        return cls(*(options[field.name] for field in fields(cls)))

    def __bool__(self) -> bool:
        return any(value not in (None, []) for value in vars(self).values())

    @property
    def parameters(self) -> dict[str, Any]:
        """Those that are not saved as they were given."""
        return {
            "item_count": dict(self.item_count or ()) or None,
            "item_support": dict(self.item_support or ()) or None,
            "groups": self.groups and Path(self.groups).name,
        }

    def minimums(self, data: Minable, general: int) -> Ints:
        """Give each item's minimum: the lowest that names it, else by β, else the general one."""
        general = min(general, data.n_rows + 1)
        minimums = np.full(len(data.items), general, np.int64)
        if self.beta is not None:
            beta = self.beta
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
        return -1 if self.max_spread is None else int(self.max_spread * n_rows)

    def _named(self, data: Minable) -> Iterator[tuple[Any, int]]:
        for pattern, count in self.item_count or ():
            option = flag("item_count")
            count = int(count) if isinstance(count, str) and count.isdecimal() else count
            yield select(option, [pattern], data.items), whole_number(option, count)
        for pattern, support in self.item_support or ():
            option = flag("item_support")
            minimum = count_of(share(option, support), data.n_rows)
            yield select(option, [pattern], data.items), minimum
        if self.groups is not None:
            # A catalogue may well list items that this data lacks, but not only those.
            matched, option = False, Message("A minimum in {--groups}")
            for patterns, text in _read_groups(Path(self.groups)):
                chosen = data.items.names.is_in(patterns).to_numpy(writable=True)
                for pattern in set(patterns) - set(data.items.names.filter(chosen)):
                    chosen |= matching(pattern, data.items)
                matched |= bool(chosen.any())
                if text.isdecimal():
                    yield chosen, whole_number(option, int(text))
                else:
                    yield chosen, count_of(share(option, text), data.n_rows)
            if not matched:
                raise OptionError(Message("{--groups}: none of the file's items is in the data."))


def _read_groups(path: Path) -> Iterator[tuple[list[str], str]]:
    """Give each minimum with its items. A line without a minimum takes its group's."""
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
