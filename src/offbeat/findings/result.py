"""The one result type. offbeat.Findings adds the ways to save and show it."""

import operator
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from offbeat.data.arrays import Ints
from offbeat.data.items import Items
from offbeat.data.sorts import sort_of
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.engine.running import refuse_fork
from offbeat.errors import OptionError
from offbeat.findings.allowed import Allowed, left_out
from offbeat.findings.behind import Locator
from offbeat.findings.description import Context
from offbeat.findings.examples import with_examples
from offbeat.findings.faults import records_at_fault
from offbeat.findings.ids import with_ids
from offbeat.findings.section import Section
from offbeat.text.messages import Interface

BATCH = 32_768  # findings at a time, so that millions of them need little more memory


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What a command found. `scan` and `check` can have several sections; the others have one."""

    kind: str  # the command's name
    sections: tuple[Section, ...]
    items: Items
    data: Mapping[str, Any]  # what was mined: rows, layout, name, notes and reading options
    parameters: Mapping[str, Any]
    dataset: Minable | None = None  # None once saved and loaded
    described: bool = False  # the frames hold `text` and every derived field, as they were saved
    inputs: tuple[Path, ...] = ()  # which saving must not replace
    allowed: Allowed = field(default_factory=Allowed)

    @classmethod
    def of(
        cls,
        kind: str,
        dataset: Minable,
        sections: Sequence[Section],
        parameters: Mapping[str, Any] | None = None,
        excluded: Collection[str] = (),
    ) -> Self:
        """Wrap up a run. It made no use of the `excluded` columns, though they were read."""
        allowed = Allowed.of(dataset, (section.parameters for section in sections), excluded)
        data: dict[str, Any] = {
            "rows": dataset.n_rows,
            "layout": dataset.layout,
            "name": dataset.name,
            "notes": list(dataset.notes_for(Interface.COMMAND, quoting=False)),
            "options": dict(dataset.options),
            "left_out": left_out(dataset),
            "columns": [name for name in allowed.rows if name not in allowed.shown],
        }
        texts = (one.name for one in dataset.columns if one.kind not in ("number", "date"))
        if texts_used := [name for name in texts if name in allowed.sentences]:
            data["texts"] = texts_used
        if (markers := dataset.items.is_unknown).any():
            columns = dataset.items.frame["column"].filter(markers & (dataset.item_counts > 0))
            data["incomplete"] = columns.unique(maintain_order=True).to_list()
        if dataset.mined and not dataset.sort.mines_columns:
            data["item"] = dataset.mined[len(dataset.keys)]
        if parameters is None:
            parameters = sections[0].parameters if sections else {}
        sections = [
            with_origins(_with_ids(section, dataset.items), dataset) for section in sections
        ]
        if isinstance(dataset, LocalDataset) and dataset.is_log and kind != "gate":
            sections = [with_examples(one, dataset, checked=kind == "check") for one in sections]
        found = cls(kind, tuple(sections), dataset.items, data, parameters, dataset)
        return replace(found, inputs=dataset.paths, allowed=allowed)

    def __len__(self) -> int:
        return sum(section.frame.height for section in self.sections)

    @property
    def context(self) -> Context:
        data = self.data
        return Context(
            self.items, sort_of(data["layout"]), data["rows"], data.get("incomplete", ())
        )

    def is_of_lines(self, section: Section) -> bool:
        """Whether it is about the baskets or sequences that a table's lines make."""
        return (
            "lines" in self.data
            and section.parameters.get("layout") == self.data["lines"]["layout"]
        )

    def title_of(self, section: Section) -> str:
        title = section.description.title
        return f"{title} in {self.context_of(section).rows}" if self.is_of_lines(section) else title

    def dataset_of(self, section: Section) -> Minable | None:
        return self.dataset if section.dataset is None else section.dataset

    def context_of(self, section: Section) -> Context:
        """Give all that a section's sentences and pictures may draw on."""
        context, data = self.context, self.dataset_of(section)
        if self.is_of_lines(section):
            lines = self.data["lines"]
            context = Context(self.items, sort_of(lines["layout"]), lines["rows"])
        # A check keeps the parameters of the saved run, and counts every row.
        parameters = {} if self.kind == "check" else section.parameters
        data = data if isinstance(data, LocalDataset) else None
        return replace(context, parameters=parameters, data=data, columns=self.allowed.rows)

    @property
    def is_log(self) -> bool:
        return self.data["layout"] == "log" or "session" in self.data["options"]

    @property
    def is_one_list(self) -> bool:
        """Whether it is told in the order of `rank`, and not section by section.

        Scans that release 0.1 saved have no ranks.
        """
        is_ranked = all("rank" in one.frame or one.frame.is_empty() for one in self.sections)
        return self.kind == "scan" and self.parameters.get("top") is None and is_ranked

    @property
    def is_verdict(self) -> bool:
        """Whether it answers a question, so that its notes and rows are part of the answer."""
        return self.kind in ("check", "gate")

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out and why, or why nothing was found."""
        return tuple(note for one in self.sections for note in one.worded_notes(Interface.PYTHON))

    def used_items(self) -> Ints:
        """Give the ids of the items that occur in any finding."""
        used = np.zeros(len(self.items), bool)
        for section in self.sections:
            for start in range(0, section.frame.height, BATCH):
                for ids in section.item_lists(start, BATCH):
                    used[ids.values] = True
        return np.flatnonzero(used)

    def locate(self, i: int) -> tuple[Section, int]:
        """Give the section that holds finding i, and its place there."""
        place = operator.index(i) + (len(self) if i < 0 else 0)
        for section in self.sections:
            if 0 <= place < section.frame.height:
                return section, place
            place -= section.frame.height
        raise NoSuchFindingError(f"No finding {i}: there are {len(self):,}, counted from 0.")

    def rows(self, i: int) -> Any:
        """Give the source records behind finding i; after `check`, those that break the rule.

        They come as a Polars frame, or as a Spark frame where the data is on Spark.
        """
        section, place = self.locate(i)
        refuse_fork()
        if (data := self.dataset_of(section)) is None:
            raise OptionError(
                "Saved findings hold no rows. Recount them on the data with "
                "offbeat.check(data, findings), and ask its result for rows."
            )
        kind, finding, checked = section.description, section.frame[place], self.kind == "check"
        if not isinstance(data, LocalDataset):
            return kind.records(finding, data, checked=checked)
        found = kind.records(
            finding,
            data.with_origins() if "row" in finding or data.is_log else data,
            checked=checked,
        )
        if "cleared_count" not in finding:
            return found
        return found.filter(
            ~Locator(data, checked=checked).with_cleared(kind, finding)["is_cleared"]
        )


def _with_ids(section: Section, items: Items) -> Section:
    """A long list gets its ids on the way out, unless two findings might have the same."""
    if section.frame.height > BATCH and not items.has_overlaps:
        return section
    return replace(section, frame=with_ids(section.description, section.frame, items))


def with_origins(section: Section, dataset: Minable) -> Section:
    """Where findings name a `row`, add where that is in the source, or its line at fault."""
    frame = section.frame
    if "row" not in frame or not isinstance(dataset, LocalDataset):
        return section
    origins = dataset.origins_of(frame["row"] - 1, records_at_fault(frame, dataset))
    return section if origins is None else replace(section, frame=frame.with_columns(origins))


class NoSuchFindingError(OptionError, IndexError):
    """An index is past the last finding."""
