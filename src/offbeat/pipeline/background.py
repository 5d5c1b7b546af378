"""What the reader knows already, and so need not be told."""

from dataclasses import dataclass, field
from typing import Self

from offbeat.data.arrays import Ragged
from offbeat.kinds.base.scope import Scope
from offbeat.pipeline.dependencies import Dependencies
from offbeat.pipeline.known import Known


@dataclass(frozen=True, eq=False)
class Background:
    known: Known | None  # an earlier run's findings
    dependencies: Dependencies
    # In a scan, the query for the rows of each finding that another kind has listed.
    listed: Ragged = field(default_factory=lambda: Ragged.from_lists([]))

    @classmethod
    def of(cls, scope: Scope) -> Self:
        saved = scope.options.get("known")
        return cls(None if saved is None else Known.of(saved, scope.data), Dependencies(scope))
