"""What a finding is about. Filters look for these, and source rows lead with them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from offbeat.findings.description import Description
from offbeat.findings.result import Result
from offbeat.text.wording import having

_NAMING_COLUMNS = ("columns", "column", "within", "explained_by")  # fields


class Mention(NamedTuple):
    label: str
    item: int | None = None  # None for a whole column
    is_outcome: bool = False  # it stands after "then"


class Subjects:
    def __init__(self, found: Result) -> None:
        self._items = items = found.items
        self._has_cells = found.context.sort.has_cells
        self._columns = {*found.data.get("columns", ()), *found.allowed.rows}
        self._of_item = items.frame.select("column", "since")

    def of(self, kind: Description, findings: Sequence[Mapping[str, Any]]) -> list[list[Mention]]:
        if "column" not in kind.outcomes:
            return [self._of_one(kind, one, []) for one in findings]
        reasons = pl.Series([" ".join(one["reasons"]) for one in findings], dtype=pl.String)
        known = [*filter(None, self._ids), *(self._columns if self._has_cells else ())]
        pieces = reasons.str.extract_many(known or ["\0"], overlapping=True).to_list()
        return [
            self._of_one(kind, one, self._named_in(text, own, one["column"]))
            for one, text, own in zip(findings, reasons, pieces, strict=True)
        ]

    def _of_one(
        self, kind: Description, finding: Mapping[str, Any], named: list[Mention]
    ) -> list[Mention]:
        found: list[Mention] = []
        for field in kind.item_fields:
            for item in flat([finding.get(field)]):
                found += self._with_columns(item, field in kind.outcomes)
        for field in _NAMING_COLUMNS if self._has_cells else ():
            names = flat([finding.get(field)])
            found += [Mention(name, None, field in kind.outcomes) for name in names]
        found += named
        # A field that holds all of a finding's items must not make its outcome a condition.
        outcomes = {one[:2] for one in found if one.is_outcome}
        return [one for one in dict.fromkeys(found) if one.is_outcome or one[:2] not in outcomes]

    def _with_columns(self, item: int, is_outcome: bool) -> list[Mention]:
        columns = [Mention(name, None, is_outcome) for name in self._of_item.row(item) if name]
        return [Mention(self._items.clauses[item], item, is_outcome), *columns]

    def _named_in(self, reasons: str, pieces: list[str], blamed: str | None) -> list[Mention]:
        """An outlier's peers are in no field, but its reasons name them as the data does."""
        # The longest first, so that "whole milk" is not also "milk".
        either = "|".join(map(re.escape, sorted(set(pieces), key=len, reverse=True)))
        found = []
        for name in re.findall(rf"(?<!\w)(?:{either})(?!\w)", reasons) if either else ():
            if (item := self._ids.get(name)) is None:
                found.append(Mention(name, None, name == blamed))
            else:
                found += self._with_columns(item, self._items.names[item] == blamed)
        return found

    @cached_property
    def _ids(self) -> dict[str, int]:
        """Give the items as reasons write them. A bare number there is more often a count."""
        ids = {label: i for i, label in enumerate(self._items.labels) if not label.isdigit()}
        for i, (column, value) in enumerate(self._items.frame.select("column", "value").rows()):
            if column and value:
                ids |= {having(column, value, is_text=is_text): i for is_text in (True, False)}
        return ids


def flat(values: Iterable[Any]) -> list[Any]:
    """Give the values of fields or cells, of which some may be lists and some null."""
    lists = (value if isinstance(value, list) else [value] for value in values)
    return [value for one in lists for value in one if value is not None]
