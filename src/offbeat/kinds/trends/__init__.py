"""Trends: what changed, when, and in which rows."""

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared
from offbeat.options.option import Option, choice

FORMS = ("shift", "trend", "spike", "gap", "season", "onset")
PERIODS = ("minute", "hour", "day", "week", "month", "quarter", "year")
_FOCUS = ("target", "exclude", "value", "known", "cleared", "top", "all", "rank_by", "alpha")

KIND = Kind(
    name="trends",
    opens_with=("time", "outcome"),
    entry="offbeat.kinds.trends.miner:TrendMiner",
    in_scan=True,
    prefers="table",
    summary="What changed, when, and in which rows.",
    groups={
        "Time": (
            shared.TIME,
            Option("period", choice("period", *PERIODS), f"One of: {', '.join(PERIODS)}."),
            Option("form", choice("form", *FORMS), f"Only one of: {', '.join(FORMS)}."),
        ),
        "Focus": tuple(one for one in shared.TESTED_FOCUS if one.keyword in _FOCUS),
    },
    examples=("orders.csv", "orders.csv --target amount --period month", "log.csv --form gap"),
    doctest="""
        >>> price = [(9, 12)[year >= 2000] + year % 2 for year in range(1980, 2020)]
        >>> find_trends({"year": list(range(1980, 2020)), "price": price}).sentences()
        ['From 2000, price averages 12.5, up from 9.5.']
    """,
)
