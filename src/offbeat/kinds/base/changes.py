"""How a figure of a saved finding stands now, in the one form that every kind is judged in."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats
from offbeat.kinds.base.figures import out_of, percent
from offbeat.stats.significance import Z, log_normal_tail, log_p_values, wilson

# A share is materially weaker when it has lost this much of what set it apart, or so many points.
MATERIAL, HALF, _POINTS = 0.25, 0.5, 0.1
_LEAST_ODDS = 1.25  # and never by a smaller odds ratio than this
UNTESTED = "untested"  # in place of a figure that no row bears on
_FEWEST = 10  # rows, unless the saved finding had hardly more


class Change(NamedTuple):
    """For each finding. Only a main figure is told when all is well, and needs enough rows."""

    name: str  # "the share that obeys it"
    then: pl.Series  # in words
    now: pl.Series
    is_weaker: Bools  # materially
    log_p: Floats  # of being no weaker
    is_enough: Bools  # the rows can show that it is not
    values: tuple[Floats, Floats]  # then and now
    is_share: bool = True
    is_main: bool = True
    failure: str = "a change that chance does not explain"

    @classmethod
    def of_share(
        cls, name: str, frames: tuple[pl.DataFrame, pl.DataFrame], count: pl.Expr, total: pl.Expr,
        base: pl.Expr | float = 0.0, *, loss: float = MATERIAL, is_main: bool = True,
    ) -> Self:  # fmt: skip
        """`base` is the share at which nothing would be left of the saved finding."""
        words = pl.when(total > 0).then(
            pl.format("{} ({})", percent(count / total), out_of(count, total))
        )
        low, high = wilson(count, total)
        then, now = (
            one.select(
                count=count, total=total, words=words.fill_null(UNTESTED), low=low, high=high
            )
            for one in frames
        )
        (a, m), (b, n) = (
            one.select("count", "total").to_numpy().T.astype(np.int64) for one in (then, now)
        )
        shares = a / m.clip(1), b / n.clip(1)
        floor = frames[0].with_columns(base=base)["base"].fill_nan(0).fill_null(0).to_numpy()
        surely = now["low"].to_numpy()
        if (is_low := a < floor * m).any():  # it is a finding by being low, so count the others
            a, b, floor = np.where(is_low, [m - a, n - b, 1 - floor], [a, b, floor])
            a, b, surely = a.astype(int), b.astype(int), np.where(is_low, 1 - now["high"], surely)
        before, after = a / m.clip(1), b / n.clip(1)
        has_lost = before - after >= np.minimum(loss * (before - floor), _POINTS / MATERIAL * loss)
        is_weaker = has_lost & (a * (n - b) > _LEAST_ODDS * b * (m - a))
        is_sure = (surely > (before + floor) / 2) & (n >= _FEWEST)
        log_p = np.zeros(len(a))
        log_p[is_weaker] = log_p_values(*(one[is_weaker] for one in (a, m, a + b, m + n)))
        is_enough = (is_sure | (2 * n >= m)) & (n > 0)
        said = then["words"], now["words"]
        return cls(name, *said, is_weaker, log_p, is_enough, shares, is_main=is_main)

    @classmethod
    def of_estimate(
        cls, name: str, frames: tuple[pl.DataFrame, pl.DataFrame], effect: pl.Expr, error: pl.Expr,
        words: pl.Expr, drawn: pl.Expr,
    ) -> Self:  # fmt: skip
        """For an effect that is 0 where there is none, and has a normal error.

        `drawn` is the number that the `words` start with.
        """
        then, now = (
            one.select(
                effect.fill_null(0).alias("a"),
                error.fill_nan(None).fill_null(np.inf).alias("b"),
                words=words.fill_null(UNTESTED),
                drawn=drawn.cast(pl.Float64).fill_null(0),
            )
            for one in frames
        )
        (before, was_error), (after, is_error) = (
            one.select("a", "b").to_numpy().T for one in (then, now)
        )
        before, after = abs(before), after * np.sign(before)
        log_p = log_normal_tail((before - after) / np.hypot(was_error, is_error).clip(1e-12))
        is_enough = (after - Z * is_error > before / 2) | (is_error**2 <= 2 * was_error**2)
        said, values = (
            (then["words"], now["words"]),
            (then["drawn"].to_numpy(), now["drawn"].to_numpy()),
        )
        return cls(name, *said, after < HALF * before, log_p, is_enough, values, is_share=False)
