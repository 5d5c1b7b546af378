"""Why a purchase was flagged, counted in its account's other rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.data.durations import DAY
from offbeat.data.notation import show_time
from offbeat.outliers.accounts.amounts import Amount
from offbeat.outliers.accounts.novelty import NEAR_HOURS, Novelty
from offbeat.outliers.accounts.pictures import Json, Points, timeline
from offbeat.outliers.accounts.purchases import Purchases, Signal
from offbeat.outliers.explaining.peers import Peers, Reason, peer_noun
from offbeat.outliers.features import Feature
from offbeat.text.quoting import ACCOUNT, quotation
from offbeat.text.wording import having

ENOUGH = 5  # rows that an account needs to be its own peers: a usual range then skips its extremes
_LANES = 3  # categories that a timeline names, beside the row's own


@dataclass(frozen=True, eq=False)
class AccountExplainer:
    features: Sequence[Feature]
    by: Sequence[str]
    time: Sequence[str]
    history: Purchases
    rows: Purchases
    table: pl.DataFrame  # the same rows
    own: bool
    sampled: bool  # `history` is that of only some accounts
    _kept: dict[Any, Any] = field(default_factory=dict)

    def of_one_row(self, signal: Signal, row: int, picture: bool) -> Reason:
        assert isinstance(signal, Amount | Novelty)
        if signal.column is None:
            reason = self._hour(row, picture)
        else:
            reason = self._value(signal.column, row, picture)
        # With little history, the reason and its picture set the row against all accounts.
        if picture and (drawn := self._on_timeline(row, signal.column)):
            return replace(reason, picture=drawn)
        return reason

    @property
    def noun(self) -> str:
        return peer_noun("row", self.own)

    @property
    def any_noun(self) -> str:
        """Name a row of any account."""
        return peer_noun("row", self.own, self.sampled)

    def account(self, row: int) -> str:
        cells = [self.table.get_column(name)[row] for name in self.by]
        keys = (
            having(name, _show_key(cell), is_text=isinstance(cell, str))
            for name, cell in zip(self.by, cells, strict=True)
        )
        return quotation(" and ".join(keys), ACCOUNT)

    @cached_property
    def _by_account(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.history.accounts, kind="stable")
        return order, self.history.accounts[order].searchsorted(
            np.arange(self.history.n_accounts + 2)
        )

    def history_of(self, row: int) -> Ints:
        (order, starts), account = self._by_account, self.rows.accounts[row]
        return order[
            starts[account] : starts[account + 1] if account < self.history.n_accounts else 0
        ]

    def _others(self, row: int, days: bool) -> tuple[Ints, str, str]:
        """Give the account's other rows or those of its other days, and words for them."""
        mine = self.history_of(row)
        if not self.own:
            return mine, self.noun, ""
        elsewhen = mine[self.history.occasions[mine] != self.history.occasions[row]]
        if days and len(elsewhen) < len(mine) - 1:
            return elsewhen[~np.isnan(self.history.times[elsewhen])], "row", " on other days"
        return mine[mine != row], "other row", ""

    def _value(self, column: int, row: int, picture: bool) -> Reason:
        feature, value = self.features[column], float(self.rows.values[row, column])
        others, noun, when = self._others(row, feature.is_category)
        peers = Peers.among(feature, self.history.values[others, column], noun, [self.account(row)])
        peers, few = replace(peers, label=peers.label + when), len(peers.values)
        shown = self._category(feature, row) if feature.is_category else None
        if few < ENOUGH:
            if column not in self._kept:
                self._kept[column] = Peers.among(
                    feature, self.history.values[:, column], self.any_noun
                )
            if not few or not self._kept[column].is_usual(value):
                reason: Reason = self._kept[column].reason(value, picture, shown=shown)
                return replace(reason, text=f"{reason.text} (its account has little history)")
        return peers.reason(value, picture, shown=shown)

    def _category(self, feature: Feature, row: int) -> str:
        return str(feature.cells(self.table[row])[0])

    def _hour(self, row: int, picture: bool) -> Reason:
        others, noun, when = self._others(row, days=True)
        at = self.rows.times[row]
        peers = self._clocks(others, noun, [self.account(row)])
        label, never = peers.label + when, f", and never within {NEAR_HOURS} hours of that"
        if len(peers.values) < ENOUGH:
            everyone = self._clocks(np.arange(len(self.history)), self.any_noun, [])
            if not len(peers.values) or len(everyone.values) > len(peers.values) + 1:
                peers, label, never = everyone, everyone.label, " (its account has little history)"
        # The clock is cut at this row's time, so a range may run through midnight.
        low, high = replace(peers, values=(peers.values - at) % DAY).ends
        usual = f"{show_time(at + low)} to {show_time(at + high)}"
        text = f"the time of day is {show_time(at)}; among {label} it is usually {usual}{never}"
        return Reason(
            self.time[-1], text, replace(peers, label=label).reason(at % DAY, picture).picture
        )

    def _clocks(self, some: Ints, noun: str, conditions: Sequence[str]) -> Peers:
        times = self.history.times[some] % DAY
        times[times == 0] = np.nan  # midnight to the second is a date with no time
        return Peers.among(Feature("time of day", "time"), times, noun, conditions)

    def _on_timeline(self, row: int, column: int | None) -> Json | None:
        """Draw a row's number, its category or its time of day among its account's others."""
        feature = Feature("the time of day", "time") if column is None else self.features[column]
        others, noun, when = self._others(row, days=column is None or feature.is_category)

        def points(rows: Purchases, some: Ints) -> Points:
            times = rows.times[some]
            return Points(times, times % DAY if column is None else rows.values[some, column])

        usual, own = points(self.history, others).known(), points(self.rows, np.array([row]))
        if len(usual.times) < ENOUGH:
            return None
        shown, more = feature.quote(own.values[0]) if not feature.is_category else "", {}
        if feature.is_category:
            shown = feature.quote(self._category(feature, row))
            usual, more["names"] = _in_lanes(usual, feature, own.values[0], shown)
            own = Points(own.times, np.array([len(more["names"]) - 1.0]))
        return timeline(
            f"{feature.column}, in the rows with {self.account(row)}",
            usual,
            own,
            calendar=self.rows.calendar,
            name=f"this row: {shown}",
            scale=feature.scale,
            usual=f"the account's {noun}s{when}",
            **more,
        )


def _in_lanes(usual: Points, feature: Feature, own: float, shown: str) -> tuple[Points, list[str]]:
    """Give the commonest categories a lane each, the rest one, and the row's own the last."""
    codes, counts = np.unique(usual.values[usual.values != own], return_counts=True)
    common = codes[np.argsort(-counts, kind="stable")[:_LANES]].tolist()
    names = [*map(feature.quote, common), *(["any other"] if len(codes) > _LANES else []), shown]
    lanes = {code: lane for lane, code in enumerate(common)} | {own: len(names) - 1}
    places = [lanes.get(code, _LANES) for code in usual.values.tolist()]
    return Points(usual.times, np.array(places, float)), names


def _show_key(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)
