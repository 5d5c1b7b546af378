"""What a source's column was taken to be."""

from dataclasses import dataclass
from typing import Literal

ColumnKind = Literal["category", "list", "number", "date", "identifier", "text", "sequence"]
Precision = Literal["month", "day", "time"]


@dataclass(frozen=True)
class Column:
    name: str
    kind: ColumnKind
    chosen: bool = True  # False where --columns or --ignore left it out
    is_duration: bool = False  # its numbers are seconds
    cuts: tuple[float, ...] = ()  # the user's own edges; dates are in seconds since 1970
    ignores_case: bool = False  # its values that differ only in letter case are one
    is_hhmm: bool = False  # its times of day were written as numbers, such as 2359
    letters: str = ""  # the alphabet of a column of sequences
    is_float32: bool = False  # its numbers were stored with about seven digits
    precision: Precision = "time"  # the finest part that its dates have
    offsets: tuple[int, ...] = ()  # from UTC, that its times have, in seconds; see zones.py
