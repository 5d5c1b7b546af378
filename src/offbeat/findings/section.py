"""The findings of one kind."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

# The fields that hold item ids (Int32, or lists of it) until they are shown or exported.
ITEM_FIELDS = (
    "items",
    "antecedent",
    "consequent",
    "usual",
    "anomaly",
    "unless",
    "instead",
    "left",
    "right",
)


@dataclass(frozen=True, eq=False)
class Section:
    """A frame with a row for each finding, best first, and how it came about."""

    kind: str
    frame: pl.DataFrame
    parameters: Mapping[str, Any] = field(default_factory=dict)  # as used; JSON values
    notes: tuple[str, ...] = ()  # what was left out and why, or why nothing was found

    @property
    def was_stopped(self) -> bool:
        """Whether it is empty because its search, as one of a scan's, passed a limit."""
        return bool(self.parameters.get("stopped"))

    @property
    def when_empty(self) -> str:
        return "Not finished." if self.was_stopped else "Nothing found."
