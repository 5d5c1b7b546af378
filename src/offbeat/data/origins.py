"""Where each record stands in its source, so that a user can look it up.

Origins are a frame with a row for each record, and with those of `FIELDS` that the source has.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints

# `line` also counts a worksheet's rows. `record` is for files without lines, `index` for pandas.
FIELDS = ("file", "line", "record", "index")


def numbered(field: str, numbers: Ints) -> pl.DataFrame:
    is_small = np.abs(numbers).max(initial=0) < 2**31  # which halves the memory
    return pl.DataFrame({field: np.asarray(numbers, np.int32 if is_small else np.int64)})


def in_file(origins: pl.DataFrame | None, name: str, height: int) -> pl.DataFrame:
    names = pl.repeat(name, height, dtype=pl.Categorical, eager=True).to_frame("file")
    return names.hstack(numbered("record", np.arange(height) + 1) if origins is None else origins)


def are_plain(origins: pl.DataFrame) -> bool:
    """Whether a record's own number finds it: they count up from the top, or from a header."""
    counted = np.arange(origins.height)
    return all(
        one.dtype.is_integer()
        and any(np.array_equal(one, counted + first) for first in _FIRSTS[one.name])
        for one in origins.drop("file", strict=False)
    )


def said(finding: Mapping[str, Any]) -> str | None:
    """Write `line 632 of may.csv`, or `index 7`."""
    for field in FIELDS[1:]:
        if (place := finding.get(field)) is not None:
            file = finding.get("file")
            return f"{field} {place}" + (f" of {file}" if file else "")
    return None


_FIRSTS = {"line": (1, 2), "record": (1,), "index": (0,)}
