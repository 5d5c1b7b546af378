"""What comes round again: the hours, weekdays and months, and special days such as 25 December."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.periods import LENGTHS, Periods, dates, ordinals, starts

# Each cycle's positions are in one unit, and it turns once in another.
TURNS = {"hour": ("hour", "day"), "weekday": ("day", "week"), "month": ("month", "year")}
MONTHLY, YEARLY = "day of the month", "day of the year"
CYCLES = (*TURNS, MONTHLY, YEARLY)
MOST_NAMED = 3  # places at the top of a cycle, or at its bottom. More are all the others
_NTH = dict(enumerate(["first", "second", "third", "fourth", "last"]))


class Cycle(NamedTuple):
    name: str
    positions: Ints  # of each period, from 0
    turns: Ints  # such as its week, from 0
    names: list[str]  # of the positions


class Days(NamedTuple):
    """One way to say which days are the same in every month, or in every year."""

    cycle: str
    codes: Ints  # of each period. -1 is none of them
    names: list[str]


@dataclass(frozen=True, eq=False)
class Calendar:
    periods: Periods

    @cached_property
    def cycles(self) -> list[Cycle]:
        """Give those that the periods are short enough to show, the shortest first."""
        found = []
        for name, (unit, turn) in TURNS.items():
            if 3 * self.periods.length <= LENGTHS[turn]:
                # A week is in the month of its middle.
                moments = self.periods.edges[:-1] + 3 * LENGTHS["day"] * (
                    self.periods.unit == "week"
                )
                turns = ordinals(moments, turn)
                within = ordinals(moments, unit) - ordinals(starts(turns, turn), unit)
                _, firsts, positions = np.unique(within, return_index=True, return_inverse=True)
                [names] = names_in(name, dates(moments[firsts]))
                found.append(Cycle(name, positions, turns - turns[0], names.to_list()))
        return found

    @cached_property
    def days(self) -> list[Days]:
        found = []
        for cycle in (MONTHLY, YEARLY) if self.periods.length == LENGTHS["day"] else ():
            for texts in names_in(cycle, self.periods.dates):
                names = texts.drop_nulls().unique(maintain_order=True)
                codes = texts.cast(pl.Enum(names)).to_physical().cast(pl.Int64).fill_null(-1)
                found.append(Days(cycle, codes.to_numpy(), names.to_list()))
        return found


def are_at(moments: Floats, cycle: str, names: list[str]) -> Bools:
    """Mark the moments that are at any of these places in a cycle."""
    hours, places = np.unique(moments // LENGTHS["hour"], return_inverse=True)
    each = names_in(cycle, dates(hours * LENGTHS["hour"]))
    return np.asarray(np.any([one.is_in(names).fill_null(False) for one in each], 0)[places])


def may_change_clocks(moments: pl.Series) -> Bools:
    """Mark the small hours of the Sundays on which many countries' clocks skip or repeat one."""
    date = pl.first().dt
    week = date.month().cast(pl.Int32) * 100 + date.day()
    weeks = pl.any_horizontal(
        week.is_between(first, first + 6) for first in (308, 325, 401, 1001, 1025, 1101)
    )
    marks = (date.weekday() == 7) & date.hour().is_between(1, 3) & weeks
    return moments.to_frame().select(marks).to_series().to_numpy()


def names_in(cycle: str, moments: pl.Series) -> list[pl.Series]:
    """Name each moment's place, in every way that the cycle has."""
    date = pl.first().dt
    day, weekday = date.day().cast(pl.Int32), date.weekday()
    left, of_month = date.month_end().dt.day() - day, date.strftime(" %A of %B")
    is_last = (left == 0) & (weekday < 6) | (left < 3) & (weekday == 5)
    is_first = (day == 1) & (weekday < 6) | (day < 4) & (weekday == 1)
    ways = {
        "hour": [date.strftime("%H:00")],
        "weekday": [date.strftime("%A")],
        "month": [date.strftime("%B")],
        MONTHLY: [
            pl.when(left == 0).then(pl.lit("the last day")),
            pl.when(is_last).then(pl.lit("the last working day")),
            pl.when(is_first).then(pl.lit("the first working day")),
            pl.when(left < 4, left > 0).then(pl.format("day {} from the end", left + 1)),
            pl.format("day {}", day),
        ],
        YEARLY: [
            date.strftime("%-d %B"),
            pl.when(left < 7).then("the last" + of_month),
            pl.when(day < 29).then("the " + ((day - 1) // 7).replace_strict(_NTH) + of_month),
        ],
    }
    return [moments.to_frame().select(one).to_series() for one in ways[cycle]]
