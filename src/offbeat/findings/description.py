"""What saving, loading and showing need to know of a kind of finding. kinds/ fills it in."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints
from offbeat.data.items import Items
from offbeat.data.sorts import Sort
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.findings.pictures import Bar, Bars, Picture
from offbeat.reading.records import same_column
from offbeat.text.quoting import MARKED


@dataclass(frozen=True)
class Field:
    """A field that recounts or pictures rely on, so that loading checks it."""

    type: Any  # as JSON files write it: "integer", "item", ["item"] and so on
    meaning: str | None = None  # of a count, for the report; {left} names the items of `left`
    may_be: Literal["empty", "null", "absent"] | None = None
    is_run: bool = False  # its items are events, whose order matters

    @property
    def is_set(self) -> bool:
        return self.type == ["item"] and not self.is_run


TYPES: dict[str, pl.DataType] = {
    "text": pl.String(),
    "integer": pl.Int64(),
    "number": pl.Float64(),
    "boolean": pl.Boolean(),
}
_TYPES: dict[Any, pl.DataType] = TYPES | {"item": pl.Int32()}
WITHHELD = "..."  # in place of a value that a file may not hold
CLEARED_ROWS = MARKED + "cleared"  # a column of their numbers, from 0, which no export has
ITEM, ITEMS = Field("item"), Field(["item"])
# One of the `changes` of a rechecked finding: a figure then and now, in words and as numbers.
CHANGE = {
    **dict.fromkeys(["name", "then", "now"], "text"),
    **dict.fromkeys(["then_value", "now_value"], "number"),
    "is_share": "boolean",
}


@dataclass(frozen=True, eq=False)
class Context:
    """What findings are about."""

    items: Items
    sort: Sort
    n_rows: int
    incomplete: Collection[str] = ()  # the columns that are unknown in some rows
    # For pictures:
    parameters: Mapping[str, Any] = field(default_factory=dict)  # of the findings' section
    data: LocalDataset | None = None  # None where the rows are not at hand
    columns: Collection[str] = ()  # those of the data that may be drawn

    @property
    def rows(self) -> str:
        """What to call them: "rows" or "baskets"."""
        return f"{self.sort.noun}s"

    def named(self, ids: int | list[int]) -> str:
        ids = ids if isinstance(ids, list) else [ids]
        return " and ".join(self.items.clauses[item] for item in sorted(ids))

    def having(self, ids: int | list[int], *, lacking: bool = False) -> str:
        """Write what follows "rows": `where age is over 60`, or `with bread`."""
        if self.sort.has_cells:
            first = ids[0] if isinstance(ids, list) else ids
            return f"where {self.items.words['denial'][first] if lacking else self.named(ids)}"
        return f"{'without' if lacking else 'with'} {self.named(ids)}"

    def among(self, ids: list[int]) -> str:
        return self.having(ids) if ids else f"of all {self.rows}"

    @property
    def n_counted(self) -> int:
        """The rows that the findings were counted in, which leaves out a holdout."""
        n_mined = self.parameters.get("mined_rows")
        return n_mined if isinstance(n_mined, int) else self.n_rows

    def which(self, outcomes: int | list[int] | None = None) -> str:
        """End a caption with the rows that are left out of its counts."""
        ids = [outcomes] if isinstance(outcomes, int) else outcomes or []
        items = [self.items[item] for item in ids if self.items[item].column in self.incomplete]
        names = " or ".join(dict.fromkeys(str(item.column) for item in items if not item.unknown))
        left_out = [f"{self.rows} with no {names}"] if names else []
        if n_aside := self.n_rows - self.n_counted:
            left_out.append(f"the {n_aside:,} {self.rows} that were set aside")
        return f". Not counted: {', and '.join(left_out)}" if left_out else ""


def in_all_rows(count: str, frame: pl.DataFrame) -> pl.Expr:
    """Add to a count its part in any rows that were set aside."""
    return pl.sum_horizontal(name for name in (count, f"holdout_{count}") if name in frame)


class Description(ABC):
    """A frame of findings has a row for each, with item ids in its fields of items."""

    name: ClassVar[str]
    title: ClassVar[str]
    tells: ClassVar[str]  # follows the title
    fields: ClassVar[Mapping[str, Field]]  # a frame may have more
    identity: ClassVar[tuple[str, ...]]  # the fields that say which one it is
    symmetric: ClassVar[tuple[str, ...]] = ()  # those of them that may change places
    working: ClassVar[tuple[str, ...]] = ()  # columns that a recount adds, and no finding keeps
    size: ClassVar[str] = "count"  # the field that counts the rows behind a finding
    thresholds: ClassVar[tuple[str, ...]] = ()  # the parameters that a saved file must have
    holdout_wording: ClassVar[str] = "{count} rows"  # its counts, in the order of its sentence
    outcomes: ClassVar[tuple[str, ...]] = ()  # the fields after "then"; other items are conditions
    overviews: ClassVar[tuple[str, ...]] = ()  # notebooks' pictures of a whole list
    sketched: ClassVar[tuple[str, ...]] = ()  # the fields that `sketch` reads
    draws_from_rows: ClassVar[bool] = False  # its picture takes a pass over `Context.data`
    quotes_any_column: ClassVar[bool] = False  # its `reasons` may quote one that was not mined
    has_counterexamples: ClassVar[bool] = False  # after `check`, its rows are those that break it
    points_at_rows: ClassVar[bool] = False  # its rows are for someone to look at, one by one
    is_row: ClassVar[bool] = False  # it is a row, and no fact that some rows are behind

    @property
    def item_fields(self) -> list[str]:
        return [name for name, one in self.fields.items() if one.type in ("item", ["item"])]

    @property
    def schema(self) -> dict[str, Any]:
        """The types of a frame of its fields, if each is plain or a plain list."""
        return {
            name: pl.List(_TYPES[one.type[0]]) if isinstance(one.type, list) else _TYPES[one.type]
            for name, one in self.fields.items()
        }

    def for_sort(self, sort: Sort) -> "Description":
        """Give the description that this kind has in such data."""
        return self

    def with_derived(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Add the fields that follow from the counts, and are made only on the way out."""
        return frame

    def fact(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Give what a finding's `id` is made from: nothing that more rows would change."""
        return frame.select(self.identity)

    @abstractmethod
    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr: ...

    def claim(self, frame: pl.DataFrame, context: Context) -> pl.Expr | None:
        """Say what a finding holds, without its figures, if that can be said."""
        return None

    def text(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        """Give the sentence. A rechecked finding is only quoted, since it may be true no more."""
        if "reason" not in frame:
            return self.sentence(frame, context)
        reason, verdict = pl.col("reason"), pl.col("verdict").replace("unclear", "is unclear")
        if (claim := self.claim(frame, context)) is None:
            return pl.format("{} It {}: {}.", self.sentence(frame, context), verdict, reason)
        text = pl.format("“{}” {}: {}.", claim, verdict, reason)
        if "explained_by" not in frame:
            return text
        return text + pl.format(
            " But {} largely accounts for it.", pl.when(verdict == "holds").then("explained_by")
        ).fill_null("")

    @abstractmethod
    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture | None: ...

    def shown(self, finding: Mapping[str, Any], context: Context) -> Picture | None:
        """Give the picture. That of a rechecked finding is what its verdict rests on."""
        if not (changes := finding.get("changes")):
            return self.picture(finding, context)
        is_one, bars = len(changes) == 1, []
        for one in changes:
            name = "" if is_one else f", {one['name']}"
            for when in ("then", "now"):
                figure, _, counts = one[when].partition(" ")
                label = f"{when}{name} {counts}".strip()
                bars.append(Bar(label, figure, one[f"{when}_value"], odd=when == "now"))
        caption = "Then and now" + (f": {changes[0]['name']}" if is_one else "")
        return Bars(caption, bars, shares=all(one["is_share"] for one in changes))

    @abstractmethod
    def records(self, finding: pl.DataFrame, data: Minable, *, checked: bool) -> Any:
        """Give the source records behind one finding."""

    def n_to_review(self, frame: pl.DataFrame, *, checked: bool) -> pl.Expr:
        """Count the rows that a finding asks someone to look at."""
        return in_all_rows(self.size, frame) if self.points_at_rows else pl.lit(0)

    def are_at_fault(
        self, finding: pl.DataFrame, behind: pl.DataFrame, data: LocalDataset
    ) -> Bools:
        """Mark those of a finding's records that it is about. A table's row is just one."""
        return np.ones(behind.height, bool)

    def faults(self, finding: pl.DataFrame, rows: Ints, data: LocalDataset) -> pl.DataFrame:
        """Give, for some of a finding's rows, the `columns` at fault and any `likely_value`."""
        # In lists of items, the one to blame is no column.
        names = [n for n in self.blamed(finding, data.items) if same_column(n, data.source_columns)]
        return pl.DataFrame({"columns": [names] * len(rows)}, {"columns": pl.List(pl.String)})

    def is_about_writing(self, finding: pl.DataFrame) -> bool:
        """Whether its cells are wrong in how they are written, which their values would hide."""
        return "form" in finding and finding["form"].item() == "format"

    def blamed(self, finding: pl.DataFrame, items: Items) -> list[str]:
        return finding["column"].drop_nulls().to_list() if "column" in finding else []

    def without_rows(self, finding: pl.DataFrame, rows: Ints, data: LocalDataset) -> pl.DataFrame:
        """Give one finding with none of these rows as its example. Its counts stay."""
        return finding

    def records_title(self, context: Context, *, checked: bool) -> str:
        breaks = checked and self.has_counterexamples
        return f"{context.rows.title()} {'that break it' if breaks else 'behind it'}"

    def sketch(self, finding: Mapping[str, Any]) -> tuple[list[float], list[bool]]:
        """Give a few heights for a chart of one line of text, and mark those that it is about."""
        return [], []

    def remarks(self, finding: Mapping[str, Any]) -> list[str]:
        """Give what this kind alone says after a sentence."""
        return []

    def withholding(self, frame: pl.DataFrame, columns: Collection[str]) -> pl.DataFrame:
        """Take these columns' values out of any field but those of items and `reasons`."""
        return frame

    def without_remarks(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Drop the `reasons` that quote free text, for a file that must name nobody."""
        return frame

    def is_withheld(self, frame: pl.DataFrame) -> pl.Series | bool:
        """Mark the findings that `withholding` has changed. They cannot be recounted."""
        return False

    def damage(self, finding: Mapping[str, Any]) -> str | None:
        """Say what is wrong with a saved finding whose fields all have the right types."""
        return None
