"""Files, frames and baskets, read into a dataset.

sources -> files or objects -> records -> reader, which hands them to the module of their layout:
plan (tables), baskets, long or onehot.
"""

from offbeat.reading.alike import read_like
from offbeat.reading.options import ReadOptions
from offbeat.reading.reader import read

__all__ = ["ReadOptions", "read", "read_like"]
