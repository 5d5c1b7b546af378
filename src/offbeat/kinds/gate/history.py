"""What the gate knows of a feed's earlier batches: tallies and hashes, and no rows."""

import json
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import DAY
from offbeat.data.hashing import Hashes
from offbeat.data.periods import LENGTHS, dates, ordinals, starts
from offbeat.errors import OptionError
from offbeat.kinds.gate.checks import Key
from offbeat.kinds.gate.feed import Feed
from offbeat.kinds.trends.calendar import MONTHLY, YEARLY, names_in
from offbeat.options.option import Options
from offbeat.reading.columns.plan import chosen_columns
from offbeat.reading.formats.files import suffix_of
from offbeat.reading.options import Settings, columns_named
from offbeat.text.messages import Message, Text, flag

# The batches that a cycle takes, by the period of one.
CYCLES = {"minute": (60,), "hour": (24, 168), "day": (7,), "month": (12,), "quarter": (4,)}
_KEPT = 400  # batches, or five of the longest cycle. That reaches the same day of last year
_TYPING = ("schema", "missing", "categorical", "multi", "decimal", "date_order")
_OPENING = ("separator", "encoding", "sheet", "header", "no_header", "weight")


@dataclass(frozen=True, eq=False)
class Memory:
    """The hashes of earlier batches, by the series that needs them."""

    known: dict[Key, Hashes] = field(default_factory=dict)  # of every value so far
    sketches: dict[Key, list[Hashes]] = field(default_factory=dict)  # of each recent batch


@dataclass(frozen=True, eq=False)
class History:
    feed: Feed
    period: str | None  # that a batch covers, if batches have dates
    dated_by: str | None  # "rows", or the "name" of its file
    options: Mapping[str, Any]  # of reading, with which later batches are opened
    keys: tuple[Key, ...] = ()
    # By series, then the four sums of a trend's series, then batch. A count of 0 is unknown.
    sums: Floats = field(default_factory=lambda: np.zeros((0, 4, 0)))
    moments: Floats = field(default_factory=lambda: np.zeros(0))  # the middle of each batch, or NaN
    latest: float = np.nan  # the last time in the last batch
    memory: Memory = field(default_factory=Memory)
    # Not saved:
    notes: tuple[Text, ...] = ()
    paths: tuple[Path, ...] = ()
    is_period_guessed: bool = False  # from the batch, which may be at fault

    def __len__(self) -> int:
        return len(self.moments)

    @property
    def sizes(self) -> Floats:
        """Give each batch's rows, or NaN where it may be incomplete."""
        n, totals = self.sums[self.keys.index(Key("rows")), :2]
        return np.where(n > 0, totals, np.nan)

    @property
    def labels(self) -> list[str]:
        if self.period is None or np.isnan(self.moments).all():
            return [f"batch {place + 1}" for place in range(len(self))]
        first_moments = starts(self.ordinals, self.period).astype("datetime64[s]")
        return list(np.datetime_as_string(first_moments, "D" if self.length >= DAY else "m"))

    def reading_for(self, source: Any, given: Mapping[str, Any]) -> dict[str, Any]:
        """Complete the reading options. Those of a format are only for a file of that type."""
        own = {key: value for key, value in self.options.items() if key != "types"}
        is_alike = own.pop("suffix") == (
            suffix_of(str(source)) if isinstance(source, str | PathLike) else ""
        )
        if given.keys() & {"header", "no_header"}:
            own = {key: value for key, value in own.items() if "header" not in key}
        return {key: value for key, value in own.items() if is_alike or key == "weight"} | dict(
            given
        )

    def under(self, options: Options, settings: Settings, batch: Sequence[str]) -> Self:
        """Apply a run's options to a saved history, or refuse those that it is too late for."""
        feed, time = self.feed, self.feed.timeline.columns if self.feed.timeline else ()
        names = list(dict.fromkeys([*feed.columns, *feed.ignored, *batch]))
        given = {key: {*columns_named(key, options[key], names)} for key in ("time", "personal")}
        is_other = {
            "time": given["time"] not in ({*time}, set()),
            "period": options["period"] not in (self.period, None),
            "personal": bool(given["personal"] & feed.columns.keys() - {*feed.personal}),
        }
        # An accepted batch may have new dates, whose order must be given.
        typing = _of_types(settings.as_json())
        is_other |= {key: typing[key] != self.options["types"].get(key) for key in typing}
        is_other["date_order"] = is_other.get("date_order", False) and not options["accept"]
        for key in filter(is_other.get, is_other):
            template = "The history was saved with another {option}. Learn it again to change that."
            raise OptionError(Message(template, option=flag(key)))
        chosen = {*chosen_columns(names, settings), *time}
        feed = replace(
            feed,
            columns={name: one for name, one in feed.columns.items() if name in chosen},
            ignored=tuple(name for name in names if name in feed.ignored or name not in chosen),
            is_closed=feed.is_closed or bool(settings.columns),
        )
        return self.following(feed, feed.columns)

    def following(self, feed: Feed, kept: Collection[str]) -> Self:
        """Go on with another feed, and with the series of the columns that it has `kept`."""
        is_same = feed.columns.keys() == self.feed.columns.keys() == {*kept}

        def is_kept(key: Key) -> bool:
            """Rows of other columns are other rows, so what is known of their repeats goes."""
            return {*key.columns} <= {*kept} if key.columns else is_same or key.check == "rows"

        rows = [row for row, key in enumerate(self.keys) if is_kept(key)]
        known = {key: one for key, one in self.memory.known.items() if is_kept(key)}
        sketches = {key: one for key, one in self.memory.sketches.items() if is_kept(key)}
        keys = tuple(self.keys[row] for row in rows)
        memory = Memory(known, sketches)
        return replace(self, feed=feed, keys=keys, sums=self.sums[rows], memory=memory)

    @cached_property
    def ordinals(self) -> Ints:
        """Number the batches by their periods. One with no date follows the one before."""
        places = np.arange(len(self))
        if self.period is None:
            return places
        dated = np.flatnonzero(np.isfinite(self.moments))
        if not len(dated):
            return places
        before = dated[(dated.searchsorted(places, "right") - 1).clip(0)]
        return np.asarray(ordinals(self.moments[before], self.period) + places - before)

    @cached_property
    def special_days(self) -> list[pl.Series]:
        """Name each daily batch's day of the month and of the year, in every way that they have."""
        if self.period != "day" or np.isnan(self.moments).all():
            return []
        days = dates(starts(self.ordinals, "day"))
        return [names for cycle in (MONTHLY, YEARLY) for names in names_in(cycle, days)]

    @property
    def last_gap(self) -> int:
        """The periods from the last batch but one to the last."""
        return int(np.diff(self.ordinals[-2:]).sum())

    @property
    def cycles(self) -> tuple[int, ...]:
        """Batches with no dates may well be daily. A cycle is used only where it helps."""
        return CYCLES.get(self.period or "day", ())

    @property
    def length(self) -> float:
        return LENGTHS.get(self.period or "", np.nan)

    def plus(
        self, sums: Mapping[Key, Floats], moments: Floats, latest: float, memory: Memory
    ) -> Self:
        """Add batches. A series that only one side has is unknown on the other."""
        rows = {key: row for row, key in enumerate(dict.fromkeys([*self.keys, *sums]))}
        every = np.zeros((len(rows), 4, len(self) + len(moments)))
        every[: len(self.keys), :, : len(self)] = self.sums
        for key, own in sums.items():
            every[rows[key], :, len(self) :] = own
        kept = slice(-max(_KEPT, 5 * max(self.cycles, default=0)), None)
        return replace(
            self,
            keys=tuple(rows),
            sums=every[:, :, kept],
            moments=np.concatenate([self.moments, moments])[kept],
            latest=latest if np.isfinite(latest) else self.latest,
            memory=memory,
        )


def kept_options(options: Mapping[str, Any], name: str) -> dict[str, Any]:
    """Pick the options that open a file. What the others said of its columns is in the feed."""
    opening = {key: options[key] for key in _OPENING if key in options}
    return opening | {"suffix": suffix_of(name), "types": _of_types(options)}


def _of_types(options: Mapping[str, Any]) -> dict[str, int]:
    """Give checksums, which are enough to tell that a later run has other options."""
    own = (key for key in _TYPING if key in options)
    return {key: zlib.crc32(json.dumps(options[key], sort_keys=True).encode()) for key in own}
