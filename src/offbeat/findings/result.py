"""The one result type."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from offbeat.dataset import Minable
from offbeat.findings.section import Section
from offbeat.items import Items


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """What a command found. `scan` and `check` can have several sections; the others have one."""

    kind: str  # the command's name
    sections: tuple[Section, ...]
    items: Items
    data: Mapping[str, Any]  # what was mined: rows, layout, name, notes and reading options
    parameters: Mapping[str, Any]
    dataset: Minable | None = None  # None once saved and loaded

    @classmethod
    def of(
        cls,
        kind: str,
        dataset: Minable,
        sections: Sequence[Section],
        parameters: Mapping[str, Any] | None = None,
    ) -> Self:
        data = {
            "rows": dataset.n_rows,
            "layout": dataset.layout,
            "name": dataset.name,
            "notes": list(dataset.notes),
            "options": dict(dataset.options),
        }
        parameters = sections[0].parameters if parameters is None else parameters
        return cls(kind, tuple(sections), dataset.items, data, parameters, dataset)

    def __len__(self) -> int:
        return sum(section.frame.height for section in self.sections)
