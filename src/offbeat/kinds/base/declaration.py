"""The declaration of a kind: all that the rest of offbeat is told of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from offbeat.options.command import Command

if TYPE_CHECKING:
    from offbeat.findings.description import Description
    from offbeat.kinds.base.miner import Miner


@dataclass(frozen=True, kw_only=True)
class Kind(Command):
    # It imports the rest of the kind, and with it Polars, which --help need not wait for.
    miner: Callable[[], type[Miner]]

    @property
    def function(self) -> str:
        return f"find_{self.name}"

    def description(self) -> Description:
        return self.miner().finding
