"""The findings of one kind."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.engine.minable import Minable
from offbeat.findings.description import Description
from offbeat.text.messages import Interface, Text, worded


@dataclass(frozen=True, eq=False)
class Section:
    """A frame with a row for each finding, best first, and how it came about."""

    description: Description
    frame: pl.DataFrame
    parameters: Mapping[str, Any] = field(default_factory=dict)  # as used; JSON values
    notes: tuple[Text, ...] = ()  # what was left out and why, or why nothing was found
    dataset: Minable | None = None  # where that is not the result's own; see views.py
    undisclosed: pl.DataFrame | None = None  # the frame before values were withheld from it

    @property
    def kind(self) -> str:
        return self.description.name

    @property
    def was_stopped(self) -> bool:
        """Whether it is empty because its search, as one of a scan's, passed a limit."""
        return bool(self.parameters.get("stopped"))

    @property
    def when_empty(self) -> str:
        return "Not finished." if self.was_stopped else "Nothing found."

    def located_by(self, place: int) -> pl.DataFrame:
        """Give one finding, with all that it takes to find its rows."""
        return (self.frame if self.undisclosed is None else self.undisclosed).slice(place, 1)

    def worded_notes(self, interface: Interface) -> list[str]:
        return [worded(note, interface) for note in self.notes]

    def item_lists(self, start: int = 0, length: int | None = None) -> list[Ragged]:
        """Give, for each field of items, the ids that each finding has there."""
        ids = self.frame.slice(start, length).select(
            name for name in self.description.item_fields if name in self.frame
        )
        return [
            Ragged.from_series(one)
            if one.dtype == pl.List
            else Ragged.singles(one.fill_null(0).to_numpy()).keep(one.is_not_null().to_numpy())
            for one in ids
        ]
