"""Why a purchase was flagged, counted in its account's other rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import DAY
from offbeat.data.notation import show_time
from offbeat.outliers.accounts.amounts import Amount
from offbeat.outliers.accounts.novelty import NEAR_HOURS, Novelty
from offbeat.outliers.accounts.purchases import Purchases, Signal
from offbeat.outliers.explaining.peers import MOST_POINTS, Peers, Reason, peer_noun
from offbeat.outliers.features import Feature, observed
from offbeat.text.quoting import ACCOUNT, quotation
from offbeat.text.wording import counted

ENOUGH = 5  # rows that an account needs to be its own peers: a usual range then skips its extremes


@dataclass(frozen=True, eq=False)
class Explainer:
    features: Sequence[Feature]
    by: Sequence[str]
    time: Sequence[str]
    history: Purchases
    rows: Purchases
    table: pl.DataFrame  # the same rows
    own: bool
    _kept: dict[Any, Any] = field(default_factory=dict)

    def of_one_row(self, signal: Signal, row: int, picture: bool) -> Reason:
        assert isinstance(signal, Amount | Novelty)
        if signal.column is None:
            reason = self._hour(row)
        else:
            reason = self._value(signal.column, row, picture)
            if isinstance(signal, Novelty):
                return reason
        if picture and (timeline := self.timeline(row, signal.column)):
            return replace(reason, picture=timeline)
        return reason

    @property
    def noun(self) -> str:
        return peer_noun("row", self.own)

    def account(self, row: int) -> str:
        cells = [self.table.get_column(name)[row] for name in self.by]
        keys = (f"{name}={_show_key(cell)}" for name, cell in zip(self.by, cells, strict=True))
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
            return elsewhen, "row", " on other days"
        return mine[mine != row], "other row", ""

    def _value(self, column: int, row: int, picture: bool) -> Reason:
        feature, value = self.features[column], float(self.rows.values[row, column])
        others, noun, when = self._others(row, feature.is_category)
        peers = Peers.among(feature, self.history.values[others, column], noun, [self.account(row)])
        peers, few = replace(peers, label=peers.label + when), len(peers.values)
        shown = self.table.get_column(feature.column)[row] if feature.is_category else None
        if few < ENOUGH:
            if column not in self._kept:
                self._kept[column] = Peers.among(feature, self.history.values[:, column], self.noun)
            if not few or not self._kept[column].is_usual(value):
                reason: Reason = self._kept[column].reason(value, picture, shown=shown)
                return replace(reason, text=f"{reason.text} (its account has little history)")
        return peers.reason(value, picture, shown=shown)

    def _hour(self, row: int) -> Reason:
        others, noun, when = self._others(row, days=True)
        at, times = self.rows.times[row], observed(self.history.times[others])
        label = f"the {counted(len(times), noun)} with {self.account(row)}{when}"
        never = f", and never within {NEAR_HOURS} hours of that"
        if len(times) < ENOUGH and (
            not len(times) or len(observed(self.history.times)) > len(times) + 1
        ):
            times, never = observed(self.history.times), " (its account has little history)"
            label = f"all {counted(len(times), self.noun)}"
        # The clock is cut at this row's time, so a range may run through midnight.
        low, high = Peers(Feature("", "number"), (times - at) % DAY, label).ends
        usual = f"{show_time(at + low)} to {show_time(at + high)}"
        text = f"the time of day is {show_time(at)}; among {label} it is usually {usual}{never}"
        return Reason(self.time[-1], text)

    def timeline(self, row: int, column: int | None) -> dict[str, Any] | None:
        """Give the account's amounts round the row's time, or ones where it has no amounts."""
        numbers = [j for j, feature in enumerate(self.features) if not feature.is_category]
        column = next(iter(numbers), None) if column is None else column
        at = float(self.rows.times[row])

        def points(rows: Purchases, some: Ints) -> Floats:
            heights = np.ones(len(some)) if column is None else rows.values[some, column]
            return np.column_stack([rows.times[some], heights])

        value = float(points(self.rows, np.array([row]))[0, 1])
        drawn = points(self.history, self.history_of(row))
        if not self.own and self.rows.groups[row] >= 0:
            batch = np.flatnonzero(self.rows.groups == self.rows.groups[row])
            drawn = np.vstack([drawn, points(self.rows, batch)])
        drawn = drawn[~np.isnan(drawn).any(axis=1)]
        if not self.rows.calendar or np.isnan(at + value) or len(drawn) < ENOUGH:
            return None
        drawn = drawn[np.argsort(np.abs(drawn[:, 0] - at), kind="stable")[:MOST_POINTS]]
        x, y = drawn[np.argsort(drawn[:, 0], kind="stable")].T.tolist()
        what = "" if column is None else f"{self.features[column].axis} in "
        label = f"{what}the {len(x)} rows with {self.account(row)} nearest in time"
        return {"label": label, "form": "timeline", "x": x, "y": y, "value": value, "at": at}


def _show_key(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)
