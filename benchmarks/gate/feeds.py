"""Real tables, cut into calendar days. No cell is cleaned and no day is dropped."""

import csv
import gzip
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import polars as pl

from benchmarks.public import loaded

HISTORY_DAYS = 56
DATE, MOMENT, UTC = "%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ"

# What is said of the columns is for the spoilers and the peers. offbeat is told only the time.
TUNING = {
    "flights": {
        "source": "tables/flights.csv.gz",
        "stamps": {"date": DATE, "time_hour": UTC},
        "calendar": ("year", "month", "day"),
        "codes": ("flight", "tailnum"),
        "blank": "NA",
    },
    "retail": {
        "source": "baskets/online_retail.csv.gz",
        "stamps": {"InvoiceDate": MOMENT},
        "codes": ("InvoiceNo", "StockCode", "CustomerID"),
    },
    "weather": {
        "source": "practice/airport_weather.csv.gz",
        "stamps": {"date": DATE, "time_hour": UTC},
        "calendar": ("year", "month", "day"),
    },
    "inspections": {
        "source": "practice/food_inspections.csv.gz",
        "stamps": {"Inspection Date": "%-m/%-d/%Y"},
        "codes": ("Zip Code", "Facility ID"),
    },
    "cards": {
        "source": "cards/corporate.csv.gz",
        "stamps": {"DATE": DATE},
        "codes": ("Record", "CARDNUM", "MERCHNUM", "MERCHZIP"),
        "counters": ("Record",),
    },
    "taxis": {
        "source": "tables/taxis.csv",
        "stamps": {"pickup": MOMENT, "dropoff": MOMENT},
        "history_days": 15,  # the table holds one month
    },
    "bikes": {
        "source": "practice/bike_hours.csv.gz",
        "stamps": {"dteday": "%-m/%-d/%y"},
        "calendar": ("season", "yr", "mnth", "holiday", "weekday", "workingday"),
        "codes": ("instant",),
        "counters": ("instant",),
    },
    "stops": {"source": "carData/MplsStops", "stamps": {"date": UTC}, "codes": ("idNum",)},
    "hotel": {
        "source": "modeldata/hotel_rates",
        "stamps": {"arrival_date": DATE},
        "calendar": ("arrival_date_num", "near_christmas", "near_new_years", "historical_adr"),
    },
}
# Run these only once the design is settled.
HELD_OUT = {
    "email": {"source": "openintro/email", "stamps": {"time": UTC}},
    "pets": {
        "source": "openintro/seattlepets",
        "stamps": {"license_issue_date": DATE},
        "codes": ("license_number", "zip_code"),
        "start": date(2017, 1, 1),  # the table has only licences that were current in 2018
    },
    "births": {
        "source": "mosaicData/Birthdays",
        "stamps": {"date": UTC},
        "calendar": ("year", "month", "day", "wday"),
    },
    "water": {
        "source": "Stat2Data/KeyWestWater",
        "stamps": {"DateTime": "%-m/%-d/%Y %-H:%M"},
        "codes": ("t",),
        "counters": ("t",),
    },
}
SETS = {"tuning": TUNING, "held-out": HELD_OUT}


@dataclass
class Feed:
    name: str
    table: pl.DataFrame  # every cell as text
    stamps: dict[str, str]  # each column of dates, and its format; the first is the time
    calendar: tuple[str, ...] = ()  # other columns that follow from the date
    codes: tuple[str, ...] = ()  # ids, which are not amounts even when they are digits
    counters: tuple[str, ...] = ()  # row numbers, which rise for ever
    blank: str | None = None  # how the export writes a blank
    history_days: int = HISTORY_DAYS
    start: date = date.min

    @property
    def time(self):
        return next(iter(self.stamps))

    @property
    def clocks(self):
        return [*self.stamps, *self.calendar]

    def moments(self, column):
        return pl.col(column).str.to_datetime(self.stamps[column].replace("%-", "%"))

    @cached_property
    def batches(self):
        """The rows of each day that has any, with the days in order."""
        parts = self.table.group_by(self.moments(self.time).dt.date().alias("_day"))
        return dict(sorted((day, rows) for (day,), rows in parts if day >= self.start))

    @property
    def days(self):
        """The days to replay, which are those after the first history."""
        start = min(self.batches) + timedelta(self.history_days)
        return [day for day in self.batches if day >= start]

    def before(self, day: date):
        """The batches of the eight weeks before a day."""
        start = day - timedelta(HISTORY_DAYS)
        return {one: rows for one, rows in self.batches.items() if start <= one < day}

    def history(self, day: date):
        return pl.concat(self.before(day).values())


def load(name, folder):
    about = dict((TUNING | HELD_OUT)[name])
    table = _cells(about.pop("source"), folder)
    if "date" in about["stamps"] and "date" not in table.columns:
        parts = (pl.col(one).cast(int) for one in ("year", "month", "day"))
        table = table.with_columns(date=pl.date(*parts).cast(str))
    return Feed(name, table, **about)


def _cells(source, folder):
    if "." not in source:
        return loaded(*source.split("/")).cast(pl.String)
    try:
        return pl.read_csv(folder / source, infer_schema=False)
    except pl.exceptions.ComputeError:  # a stray quote, which Python's reader lets by
        with gzip.open(folder / source, "rt", encoding="utf-8-sig", newline="") as file:
            names, *rows = csv.reader(file)
        return pl.DataFrame(rows, names, orient="row").select(pl.all().replace("", None))
