"""The declaration of a kind: all that the rest of offbeat is told of it."""

from __future__ import annotations

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from offbeat.options.command import Command

if TYPE_CHECKING:
    from offbeat.data.sorts import Layout
    from offbeat.findings.description import Description
    from offbeat.kinds.base.miner import Miner


@dataclass(frozen=True, kw_only=True)
class Kind(Command):
    # Its Miner, as `module:class`. That module imports Polars, which --help need not wait for.
    entry: str
    is_verb: bool = False  # so its function has the same name
    in_scan: bool = False
    prefers: Layout | None = None  # how a source is read, where that is open. A scan needs it so
    lists_everything: bool = False  # it has no short list, only a complete one
    joins_baseline: bool = False  # it needs its baseline in the same dataset
    is_one_search: bool = False  # its complete list can be written as it is found

    @property
    def function(self) -> str:
        return self.name if self.is_verb else f"find_{self.name}"

    def miner(self) -> type[Miner]:
        miner: type[Miner] = resolve_name(self.entry)
        return miner

    def description(self) -> Description:
        return self.miner().finding
