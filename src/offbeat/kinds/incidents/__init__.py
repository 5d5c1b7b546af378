"""Incidents: what happened in a log, and when."""

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared
from offbeat.options.option import Option, choice

FORMS = ("new", "burst", "silence", "failures", "rare")
_FOCUS = ("target", "exclude", "value", "known", "cleared", "top", "all", "rank_by", "alpha")

KIND = Kind(
    name="incidents",
    entry="offbeat.kinds.incidents.miner:IncidentMiner",
    in_scan=True,
    prefers="log",
    summary="New and rare messages, bursts and silences in a log, and who fails most.",
    groups={
        "Incidents": (Option("form", choice("form", *FORMS), f"Only one of: {', '.join(FORMS)}."),),
        "Focus": tuple(one for one in shared.TESTED_FOCUS if one.keyword in _FOCUS),
    },
    examples=("server.log", "logs/ --form silence", "auth.log --exclude source=cron"),
    doctest="""
        >>> lines = [f"2025-03-01 10:{n:02}:00 INFO saved order {n}" for n in range(60)]
        >>> lines[31:31] = [f"2025-03-01 10:30:{n:02} ERROR disk full" for n in range(20)]
        >>> [(one["form"], one["start"], one["line"]) for one in find_incidents(lines)]
        [('new', '2025-03-01T10:30:00', 32)]
    """,
)
