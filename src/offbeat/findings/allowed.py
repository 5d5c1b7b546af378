"""The one list of the source's columns whose values may leave with the findings.

It says what is allowed, never what is hidden, so a column that nobody thought of stays out.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from offbeat.data.logs import WHOLE_LINES
from offbeat.engine.minable import Minable
from offbeat.reading.options import find_columns
from offbeat.text.messages import flag


@dataclass(frozen=True)
class Allowed:
    rows: tuple[str, ...] = ()  # the columns that source rows may have
    sentences: frozenset[str] = frozenset()  # those that findings may quote
    shown: tuple[str, ...] = ()  # those of both that the user asked for, with --show

    @classmethod
    def of(
        cls, dataset: Minable, parameters: Iterable[Mapping[str, Any]], excluded: Collection[str]
    ) -> Self:
        """Allow what was mined or judged, unless the user left it out, and what --show names."""
        keys = ("by", "also_by", "time")
        named = [(key, name) for one in parameters for key in keys for name in one.get(key) or ()]
        judged = [name for _, name in named]
        valued = dataset.items.frame.filter(~dataset.items.is_unknown)["column"].drop_nulls()
        used = [*dataset.mined, *set(valued.unique()).difference(left_out(dataset)), *judged]
        names = [column.name for column in dataset.columns]
        ignored = find_columns(flag("ignore"), dataset.options.get("ignore", ()), names)
        quoted = set(used).difference(excluded, ignored)
        # To name one identifier, as in `--split ticket=T17`, does not show those of other rows.
        private = {one.name for one in dataset.columns if one.kind in ("identifier", "text")}
        rows = quoted.difference(left_out(dataset), private.difference(dataset.mined, judged))
        if dataset.is_log and (excluded or left_out(dataset)):  # whose values these may hold
            rows, quoted = rows.difference(WHOLE_LINES), quoted.difference(WHOLE_LINES)
        elif dataset.is_log:
            rows.add("text")
        quoted |= {name for key, name in named if key == "time"}  # reasons cannot do without it
        in_order = [name for name in dict.fromkeys([*names, *dataset.mined]) if name in rows]
        return cls(tuple(in_order), frozenset(quoted)).showing(dataset.options.get("show", ()))

    def showing(self, columns: Sequence[str]) -> Self:
        rows, shown = (tuple(dict.fromkeys([*old, *columns])) for old in (self.rows, self.shown))
        return replace(self, rows=rows, sentences=self.sentences.union(columns), shown=shown)

    def without(self, columns: Collection[str]) -> Self:
        rows = tuple(name for name in self.rows if name not in columns)
        return replace(self, rows=rows, sentences=self.sentences.difference(columns))


def left_out(dataset: Minable) -> list[str]:
    """Name the columns that --ignore or --columns left out."""
    picked = dataset.options.get("columns") or dataset.options.get("ignore")
    return [column.name for column in dataset.columns if picked and not column.chosen]
