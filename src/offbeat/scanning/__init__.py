"""`scan`: the best few findings of every kind."""

from offbeat.scanning.kinds import scan

__all__ = ["scan"]
