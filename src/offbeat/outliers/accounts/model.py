"""The model of accounts: what is usual in the population, and in each account."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self, TypeVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.bins import FEW
from offbeat.data.schema import Column, Schema
from offbeat.engine.local import LocalDataset
from offbeat.engine.running import Run, log
from offbeat.errors import InputError
from offbeat.outliers.accounts.amounts import Amount
from offbeat.outliers.accounts.batch_reasons import BatchExplainer
from offbeat.outliers.accounts.bursts import Burst
from offbeat.outliers.accounts.clock import is_calendar, offsets_in, times_of
from offbeat.outliers.accounts.flags import Flags
from offbeat.outliers.accounts.limits import SplitPurchase, limit_in
from offbeat.outliers.accounts.novelty import Novelty
from offbeat.outliers.accounts.prominence import Prominence
from offbeat.outliers.accounts.purchases import Purchases, Signal
from offbeat.outliers.accounts.repeats import Repeat
from offbeat.outliers.accounts.sprees import Spree
from offbeat.outliers.accounts.timeline import has_hours, length_of_day
from offbeat.outliers.features import Feature, encode, features_of, money_among, observed
from offbeat.outliers.fences import FEWEST
from offbeat.outliers.verdicts import Verdicts
from offbeat.reading.records import same_column
from offbeat.text.messages import Message, Text

T = TypeVar("T")

NO_MONEY = Message(
    "Sprees, repeated payments and limits are not checked, since it is not plain which column is "
    "money. Name it with {--value}."
)


@dataclass(frozen=True, eq=False)
class AccountModel:
    by: tuple[str, ...]
    time: tuple[str, ...]
    features: Sequence[Feature]
    accounts: pl.DataFrame
    history: Purchases
    signals: Sequence[Signal]
    aspects: Sequence[str]  # what the signals judge, in words
    day: float  # the length of one, in the unit of the times
    typical: float  # the median amount
    merchant: Feature | None = None
    hints: tuple[Text, ...] = ()
    sampled: bool = False  # it was fitted on some of the accounts, so their number is not known
    in_parts: bool = False  # it is given the history of some accounts at a time
    threshold: float = 1.0

    @property
    def notes(self) -> tuple[Text, ...]:
        note = f"Each row is judged against its own {','.join(self.by)}"
        if not self.sampled:
            note += f" ({self.accounts.height:,} in all)"
        if self.aspects:
            note += f" on: {', '.join(self.aspects)}."
        else:
            note += ", but no other column can be judged."
        return (note, *self.hints)

    def _encoded(self, table: pl.DataFrame, accounts: pl.DataFrame) -> Purchases:
        rows = _purchases(table, self.features, self.merchant, self.by, self.time, accounts)
        return replace(rows, sign=self.history.sign)

    def with_history(self, table: pl.DataFrame) -> Self:
        """Keep what was learnt of the population, and learn the accounts in `table` instead.

        So a model fitted on some accounts can judge the others, a partition at a time.
        """
        accounts = _accounts(table, self.by)
        history = self._encoded(table, accounts)
        signals = [signal.with_history(history) for signal in self.signals]
        return replace(self, accounts=accounts, history=history, signals=signals)

    def score(self, data: LocalDataset, run: Run, *, own: bool = False) -> Verdicts:
        for name in () if own else (*self.by, *self.time):
            if same_column(name, data.source.columns) is None:
                raise InputError(f"The new rows lack the baseline's column {name!r}.")
        return self.score_table(data.table, run, own=own)

    def score_table(self, table: pl.DataFrame, run: Run, *, own: bool = False) -> Verdicts:
        """Score a typed frame. With `own` it is the history, and no row vouches for itself."""
        rows = self.history if own else self._encoded(table, self.accounts)
        alarms = _each([partial(s.judge, rows, own) for s in self.signals], "Scoring rows")
        named = self.features, self.by, self.time
        merchant = self.merchant.column if self.merchant else None
        explainer = BatchExplainer(
            *named, self.history, rows, table, own, self.in_parts or self.sampled, merchant=merchant
        )
        flags = Flags(self.signals, alarms, explainer, self.day, self.typical)
        return Verdicts(
            flags.scores, self.threshold, flags.explain, flags.trace, members=flags.members
        )


def fit_accounts(
    table: pl.DataFrame,
    judged: Sequence[Column],
    schema: Schema,
    by: Sequence[str],
    time: Sequence[str],
) -> AccountModel:
    """Learn the accounts of a typed frame, and the population that young ones borrow from."""
    features = features_of(table, [c for c in judged if c.name not in (*by, *time)], schema)
    accounts, merchant = _accounts(table, by), _merchant(features, by, schema)
    times = times_of(table, time) if time else np.arange(table.height, dtype=np.float64)
    features = [
        f
        for f in features
        if f.is_category or (not f.is_temporal and _is_amount(f.encode(table), times))
    ]
    history = _purchases(table, features, merchant, by, time, accounts)
    if history.money is not None and np.median(observed(history.values[:, history.money])) < 0:
        history = replace(history, sign=-1)
    numbers = sum(not feature.is_category for feature in features)
    fits: list[Callable[[], Signal]] = [
        partial(Novelty.fit, history, j, len(feature.categories) + 1)
        if feature.is_category
        else partial(Amount.fit, history, j, numbers)
        for j, feature in enumerate(features)
        if feature.is_category or not _is_code(feature, history.values[:, j])
    ]
    aspects, hints = [feature.column for feature in features], list[Text]()
    if has_hours(history):
        fits.append(partial(Novelty.fit, history, None, 24))
        aspects.append("the hour")
    if time:
        fits.append(partial(Burst.fit, history))
        aspects.append(f"bursts in {','.join(time)}")
    else:
        hints.append(Message("{--time} would add bursts, sprees and odd hours."))
    if time and history.amounts.any():
        fits += [partial(Spree.fit, history), partial(Repeat.fit, history)]
        aspects += ["sprees", "repeated payments"]
    elif history.money is None and numbers:
        hints.append(NO_MONEY)
    signals, day = _each(fits, "Learning accounts"), length_of_day(history)
    if limit := limit_in(history.amounts):
        assert history.money is not None
        hints.append(limit.note(features[history.money].column, history.sign))
        if time and (split := SplitPurchase(limit, day)).is_rare_in(history):
            signals.append(split)
            aspects.append("split purchases")
    signals += Prominence.fit(history, ["status" in one.roles for one in features], limit)
    paid = history.amounts[history.amounts > 0]
    typical = float(np.median(paid)) if len(paid) else 1.0
    named = tuple(by), tuple(time)
    return AccountModel(
        *named, features, accounts, history, signals, aspects, day, typical, merchant, tuple(hints)
    )


def _merchant(features: Sequence[Feature], by: Sequence[str], schema: Schema) -> Feature | None:
    """Find who is on the other side of the rows: the merchant or, for a merchant, the customer."""
    role = "personal" if set(by) & set(schema["merchant"]) else "merchant"
    return next((f for f in features if f.is_category and role in f.roles), None)


def _each(work: Sequence[Callable[[], T]], label: str) -> list[T]:
    """Run steps on this thread: each is long, and here Ctrl-C is heard between its array calls."""
    results: list[T] = []
    for step in work:
        log.info(label, extra={"done": len(results), "total": len(work)})
        results.append(step())
    return results


def _is_amount(values: Floats, times: Floats) -> bool:
    """Tell a number worth judging from a constant, or from a counter that follows the clock."""
    present = observed(values)
    if len(present) < FEWEST or present.min() == present.max():
        return False
    both = ~np.isnan(values + times)
    steps = np.diff(values[both][np.lexsort((values[both], times[both]))])
    return bool((steps < 0).any() or np.count_nonzero(steps) < FEWEST)


def _is_code(feature: Feature, values: Floats) -> bool:
    """Tell a label that is written as a number, as a status of 401 is, from an amount."""
    return bool({"status", "code"} & {*feature.roles}) and len(np.unique(observed(values))) <= FEW


def _keys(table: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame({f"key{i}": table.get_column(name) for i, name in enumerate(by)})


def _accounts(table: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    return _keys(table, by).drop_nulls().unique(maintain_order=True)


def _places(keys: pl.DataFrame, accounts: pl.DataFrame, blank: int) -> Ints:
    listed = accounts.with_row_index("place")
    found = keys.cast(accounts.schema).join(
        listed, on=keys.columns, how="left", maintain_order="left"
    )
    return found["place"].cast(pl.Int64).fill_null(blank).to_numpy()


def _purchases(
    table: pl.DataFrame,
    features: Sequence[Feature],
    merchant: Feature | None,
    by: Sequence[str],
    time: Sequence[str],
    accounts: pl.DataFrame,
) -> Purchases:
    keys, merchants = _keys(table, by), None
    if merchant:
        # Those that the model has not seen are numbered after the rest.
        cells, codes = merchant.cells(table), merchant.encode(table)
        codes += (codes == len(merchant.categories)) * cells.rank("dense").fill_null(0).to_numpy()
        merchants = np.nan_to_num(codes, nan=-1).astype(np.int64)
    times = times_of(table, time) if time else np.full(table.height, np.nan)
    return Purchases(
        encode(features, table),
        times,
        bool(time) and is_calendar(table, time),
        _places(keys, accounts, accounts.height),
        accounts.height,
        _places(keys, _accounts(table, by), -1),
        money_among(features),
        merchants,
        offsets=offsets_in(table, time, times),
    )
