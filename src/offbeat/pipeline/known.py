"""What an earlier run already found."""

import os
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints
from offbeat.data.items import Item
from offbeat.engine.minable import Minable
from offbeat.errors import OptionError
from offbeat.findings.loading import load
from offbeat.findings.result import Result
from offbeat.findings.views import renumbered
from offbeat.kinds.base.pattern import Pattern, Recognisable
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.registry import descriptions
from offbeat.pipeline.changed_columns import changed_columns, retyped
from offbeat.text.messages import Message, Text


def saved_findings(option: Text, saved: Any) -> Result:
    if isinstance(saved, Result):
        return saved
    if not isinstance(saved, str | os.PathLike):
        template = "{option} takes findings, or the path of a JSON file of them."
        raise OptionError(Message(template, option=option))
    return load(saved, descriptions())


def notes_on_known(scope: Scope) -> list[Text]:
    """Say where the data has changed so that saved findings cannot be recognised in it."""
    if (saved := scope.options.get("known")) is None:
        return []
    reasons = changed_columns(saved, scope.whole, scope.run)[1]
    template = "{--known} cannot hide what it has on this: {reason}."
    return [Message(template, reason=reason) for reason in reasons.values()]


@dataclass(frozen=True, eq=False)
class Known:
    saved: Result
    new_id: Ints  # for each saved item, or -1 where the data cannot have it
    data: Minable  # with the mined items under their ids, then saved bins that differ from them

    @classmethod
    def of(cls, scope: Scope) -> Self | None:
        if (saved := scope.options.get("known")) is None:
            return None
        data = scope.data
        ids = {name: i for i, name in enumerate(data.items.names)}
        columns = set(data.items.frame["column"].drop_nulls()).difference(retyped(saved, data))
        new_id = np.full(len(saved.items), -1)
        extras: list[Item] = []
        for old in saved.used_items():
            item = saved.items[old]
            if item.name in ids:
                new_id[old] = ids[item.name]
            elif item.closed and {item.column, item.since or item.column} <= columns:
                new_id[old] = len(ids) + len(extras)
                extras.append(replace(item, label=None))
        return cls(saved, new_id, data.extended(extras) if extras else data)

    def frames(self, kind: Recognisable) -> list[pl.DataFrame]:
        """Give the identities of the saved patterns of a kind that the data could have."""
        frames = []
        for section in self.saved.sections:
            if type(section.description) is type(kind) and section.frame.height:
                frame = renumbered(kind, section.frame.select(kind.identity), self.new_id)
                if isinstance(kind, Pattern):
                    items = kind.items_of(frame)
                    frame = frame.filter(items.keep(items.values < 0).lengths == 0)
                frames.append(frame)
        return frames

    def has(self, kind: Recognisable, frame: pl.DataFrame) -> Bools:
        return kind.are_among(frame, self.frames(kind), self.data.items)
