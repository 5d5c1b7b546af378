"""Files, frames and baskets, read into a Dataset."""

from offbeat.reading.first import read, read_like
from offbeat.reading.options import ReadOptions

__all__ = ["ReadOptions", "read", "read_like"]
