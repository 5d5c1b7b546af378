"""Concentration: a few keys or rows hold most of the rows, or of an amount."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats
from offbeat.data.bins import Range, roundest
from offbeat.data.items import Item
from offbeat.data.recoding import marks_of
from offbeat.engine.minable import Minable, Part
from offbeat.engine.running import Run
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.shared.attributes import Attribute
from offbeat.kinds.shared.outcomes import Outcome, variable_for
from offbeat.kinds.subgroups.figures import Claim
from offbeat.kinds.subgroups.search import Group

FORM = "concentration"
ROWS = Outcome(None)
_FEWEST_KEYS, _MANY_KEYS, _ROWS_EACH = 10, 50, 3
_KEYS = ("unit", "personal", "merchant", "item", "place")  # roles. Other categories are seldom even
# The few are those that hold a half, but at most this share of all. They must hold so many times
# an even share. So must a single key, which needs this share of the total too.
_FEW, _TIMES, _ALONE = 0.1, 5, 0.1
_GIANTS = 5  # the largest amounts count as the least of them, so that none decides a finding
_REFUNDS = 0.1  # of the total. With more below 0, shares of it mean little
# Up to so many keys are tested for standing apart, at this level, among so many of the largest.
_LOG_APART, _MOST_APART, _PEERS = math.log(1e-4), 20, 60


class Holdings(NamedTuple):
    """What each key holds, the most first."""

    keys: list[str]
    rows: Floats
    totals: Floats
    capped: Floats
    squares: Floats


def concentrations(
    scope: Scope, keys_of: Mapping[Outcome, Sequence[Attribute]], least: int
) -> Iterator[Group]:
    """Try each amount that adds up by its largest rows, and by each of its columns."""
    data, schema = scope.data, scope.schema
    outcomes = [one for one in keys_of if _adds_up(data, one)]
    fewest = dict.fromkeys(outcomes, math.inf)  # rows, that the few keys of any column have
    asked = [
        (one, key)
        for one in outcomes
        for key in keys_of[one]
        if key.values is None and _FEWEST_KEYS <= key.size <= data.n_rows / _ROWS_EACH
        if not key.variable.part
    ]
    holdings = holdings_of(data, [(one, key.variable.column) for one, key in asked], scope.run)
    for (outcome, key), own in zip(asked, holdings, strict=True):
        if len(own.keys) < _FEWEST_KEYS or own.keys[0] not in key.grouping.values:
            continue
        n, shares = _n_holders(own.totals), own.capped / own.capped.sum()
        is_few = shares[:n].sum() >= max(_TIMES * n / len(shares), 3 * _ALONE)
        is_one = shares[0] >= max(_TIMES / len(shares), _ALONE)
        # An amount that only follows the rows is no news of its own.
        is_own = outcome != ROWS and shares[:n].sum() > 1.5 * own.rows[:n].sum() / own.rows.sum()
        is_key = (
            any(key.variable.column in schema[role] for role in _KEYS) or key.size >= _MANY_KEYS
        )
        is_apart = _log_p_apart(own.capped) < 0
        is_told = is_own or (
            (is_key or (is_apart and shares[0] < 1 / 2))
            and (outcome == ROWS or (scope.is_aimed and outcome.name in schema["money"]))
        )
        if is_told and (is_few or is_one or is_apart) and own.rows[0] > 1:
            place = key.grouping.values.index(own.keys[0])
            strength = max(
                _strength(shares[:n].sum(), n / len(shares)), is_apart * shares[0] ** 0.5 / 2
            )
            yield Group(outcome, (key,), (key.item(place, place + 1),), 0, strength, 0, form=FORM)
            fewest[outcome] = min(fewest[outcome], own.rows[:n].sum() if is_few else math.inf)
    yield from filter(None, (_of_rows(data, one, least, fewest[one]) for one in outcomes))


def figures(data: Minable, claims: Sequence[Claim], run: Run) -> list[dict[str, Any]]:
    """Give each claim's fields. A group of the largest rows is counted as one key of two."""
    asked = [
        (one.outcome, item if (item := one.items[0]).closed else str(item.column)) for one in claims
    ]
    found = []
    for claim, own in zip(claims, holdings_of(data, asked, run, unknown=True), strict=True):
        item, total = claim.items[0], own.totals.sum()
        is_own = np.array(own.keys, object) == ("true" if item.closed else item.value)
        is_key = np.array([one is not None for one in own.keys], bool)
        count, held, n = own.rows[is_own].sum(), own.totals[is_own].sum(), own.rows.sum()
        with np.errstate(all="ignore"):  # new data may have no such rows
            share, n_keys, n_holders = held / total, is_key.sum(), _n_holders(own.totals[is_key])
            even = count / n if item.closed else 1 / n_keys
            means = held / count, (total - held) / (n - count)
            fields = {
                "count": int(count),
                "rest_count": int(n - count),
                "statistic": "total",
                "figure": held,
                "rest_figure": total - held,
                "overall_figure": total,
                "shift": share - even,
                "shift_error": np.sqrt(own.squares[is_own].sum()) / total,
            }
            if claim.outcome == ROWS:
                means = share, (1 - share) / (n_keys - 1)
            if not item.closed:
                fields |= {"key_count": int(n_keys), "holder_count": n_holders}
                fields["holder_share"] = own.totals[is_key][:n_holders].sum() / total
                if is_own[is_key][:_MOST_APART].any():
                    fields["log_p"] = _log_p_apart(own.capped[is_key]) or None
        found.append(fields | {"mean": means[0], "rest_mean": means[1]})
    return found


def holdings_of(
    data: Minable, asked: Sequence[tuple[Outcome, str | Item]], run: Run, *, unknown: bool = False
) -> list[Holdings]:
    """Total amounts by a column, or by whether an item holds. With `unknown`, None is a key too."""
    if new := [one for one in dict.fromkeys(asked) if ("holdings", *one) not in data.memo]:
        caps = {outcome: _cap(data, outcome) for outcome in {outcome for outcome, _ in new}}
        frames = data.merged(partial(_holdings, new, caps), run, merge=_joined)
        for one, frame in zip(new, frames, strict=True):
            # Sums of floats differ in their last digits with the order of rows.
            frame = frame.with_columns(pl.exclude("key").round_sig_figs(12))
            data.memo["holdings", *one] = frame.sort("total", "key", descending=[True, False])
    frames = [data.memo["holdings", *one] for one in asked]
    frames = [frame if unknown else frame.drop_nulls("key") for frame in frames]
    return [Holdings(one["key"].to_list(), *one.drop("key").to_numpy().T) for one in frames]


def _holdings(
    asked: Sequence[tuple[Outcome, str | Item]], caps: dict[Outcome, float], part: Part, _: Run
) -> list[pl.DataFrame]:
    table, amount = part.table, pl.col("amount")
    values = {one: pl.Series(one.values(table), nan_to_null=True) for one in caps}
    plans = []
    for outcome, by in asked:
        keys = table.get_column(by) if isinstance(by, str) else pl.Series(marks_of(table, by))
        cells = pl.LazyFrame({"key": keys, "amount": values[outcome]}).drop_nulls("amount")
        sums = cells.group_by("key").agg(
            rows=pl.len().cast(pl.Float64),
            total=amount.sum(),
            capped=amount.clip(upper_bound=caps[outcome]).sum(),
            squares=(amount**2).sum(),
        )
        plans.append(sums.with_columns(pl.col("key").cast(pl.String)))
    return pl.collect_all(plans)


def _joined(a: list[pl.DataFrame], b: list[pl.DataFrame]) -> list[pl.DataFrame]:
    return [pl.concat(two).group_by("key").sum() for two in zip(a, b, strict=True)]


def _amounts(data: Minable, outcome: Outcome) -> Floats:
    values = outcome.values(data.overview())
    return values[~np.isnan(values)]


def _cap(data: Minable, outcome: Outcome) -> float:
    values = _amounts(data, outcome)
    return float(np.partition(values, -_GIANTS)[-_GIANTS]) if len(values) >= _GIANTS else math.inf


@np.errstate(all="ignore")
def _adds_up(data: Minable, outcome: Outcome) -> bool:
    """Whether its total is worth dividing up: it is not net of large losses, nor one typo."""
    values = _amounts(data, outcome)
    total, capped = values.sum(), values.clip(max=_cap(data, outcome)).sum()
    return bool(0 < total < 2 * capped and -values.clip(max=0).sum() <= _REFUNDS * total)


def _n_holders(totals: Floats) -> int:
    """Count the first of these falling totals that hold a half, up to a small share of them."""
    n = int(np.sum(totals.cumsum() < totals.sum() / 2)) + 1
    return int(max(min(n, _FEW * len(totals)), 1))


def _of_rows(data: Minable, outcome: Outcome, least: int, of_keys: float) -> Group | None:
    """The largest rows are those over a round number. Zeros are not counted among the rest.

    They are no news where some keys hold as much in about as few rows, `of_keys`.
    """
    values = np.sort(_amounts(data, outcome))[::-1]
    values, item = values[values > 0], outcome.item
    if len(values) * _FEW < least or item is None:
        return None
    n = max(_n_holders(values), least)
    edge = values[min(n, len(values) - 1)]
    if not (n := int(np.sum(values > edge))):
        return None
    capped = values.clip(max=values[_GIANTS - 1])
    share = capped[:n].sum() / capped.sum()
    if not least <= n < of_keys / 2 or share < max(_TIMES * n / len(values), 3 * _ALONE):
        return None
    variable = variable_for(data, item)
    higher = values[min(n - 1, int(0.95 * n))]  # a few rows may be given up for a rounder number
    cut = roundest(edge, higher, edge, variable.unit(values, 1))
    own = variable.item(Range(cut, False, None, True))
    return Group(outcome, (), (own,), 0, _strength(share, n / len(values)), 0, form=FORM)


def _strength(share: float, even: float) -> float:
    """Give a size like a correlation's: a quarter, where a fiftieth holds a half."""
    return (
        float(share * min(math.log10(share / even) / math.log10(25), 1) / 2)
        if share > even
        else 0.0
    )


def _log_p_apart(totals: Floats) -> float:
    """Test whether the first few keys stand apart from even a Pareto tail, or else give 0.

    In such a tail, i × log(xᵢ / xᵢ₊₁) is exponential, with the same mean for every i (Rényi).
    """
    top = np.sort(totals[totals > 0])[::-1][: min(_PEERS, len(totals) // 2 + 2)]
    spacings, best = -np.diff(np.log(top)) * np.arange(1, len(top)), 0.0
    for i in range(min(_MOST_APART, len(spacings) // 3)):
        if top[i] >= 2 * top[i + 1]:
            peers = spacings[i + 1 :]
            best = min(best, -len(peers) * math.log1p(spacings[i] / max(peers.sum(), 1e-9)))
    log_p = best + math.log(_MOST_APART)
    return log_p if log_p < _LOG_APART else 0.0
