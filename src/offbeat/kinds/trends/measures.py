"""Choose what to follow through time, and the columns whose values make segments."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats
from offbeat.data.bins import FEW
from offbeat.data.groupings import ByVariable
from offbeat.engine.crosstabs import MOST_SCORE
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.shared.attributes import Attribute, attributes_of
from offbeat.kinds.shared.outcomes import Outcome, blanks_of, outcomes_of
from offbeat.kinds.trends.series import Statistic
from offbeat.reading.columns.months import month_numbers

_MOST_NUMBERS, _MOST_ATTRIBUTES, _MOST_VALUES = 24, 24, 400
_HUGE, _FAR = 1e298, 1e30  # a value, and a score. Within these, sums and squares stay finite
_FEWEST_BLANK = 3
_SKEWED = 3  # times as far above the median as below it, at the 99th and the 1st percentile
# How much a change matters to a reader, by what it is in. Later outcomes count for less.
_OUTCOMES, _ROWS, _BLANKS, _NUMBERS, SHARES = (1, 0.75, 0.65), 0.8, 0.6, 0.55, 0.5


@dataclass(frozen=True)
class Measure:
    outcome: Outcome
    weight: float
    unit: float = 1  # a usual size, in which scores are measured
    is_logged: bool = False  # its scores are about its logarithm

    @property
    def statistic(self) -> Statistic:
        if self.outcome.name is None:
            return "rows"
        return "mean" if self.outcome.is_number else "share"

    @property
    def is_main(self) -> bool:
        return self.weight > _BLANKS

    def values(self, table: pl.DataFrame) -> Floats:
        values = self.outcome.values(table)
        return np.asarray(values.clip(-_HUGE, _HUGE) if self.outcome.is_number else values)

    def scores(self, values: Floats) -> Floats:
        """Give what is tested. Of a skewed amount, no giant row can move its average much."""
        scaled = values.clip(-_FAR * self.unit, _FAR * self.unit) / self.unit
        return np.asarray(np.arcsinh(scaled) if self.is_logged else scaled)

    def grades(self, values: Floats) -> Floats:
        """Round scores to the few hundred steps that are quick to tally by many columns."""
        if not self.outcome.is_number:
            return values
        low, high = self.scores(np.array(self.outcome.quantiles)[[0, -1]])
        low, high = low - (high - low) / 2, high + (high - low) / 2
        steps = (self.scores(values) - low) * (MOST_SCORE / ((high - low) or 1))
        return np.asarray(steps.clip(0, MOST_SCORE).round())


COUNT = Measure(Outcome(None), _ROWS)


def _set_aside(scope: Scope) -> set[str]:
    """Ids, dates and labels of the load always move on, so their values are not followed."""
    schema = scope.schema
    return {*schema["time"], *schema["date_part"], *({*schema["batch"]} - {*schema["outcome"]})}


def measures_of(scope: Scope, *, has_several: bool) -> list[Measure]:
    """Give the rows, the outcomes, the other numbers and the blanks, or else the user's targets.

    Only where a period `has_several` rows is there a long tail within it to allow for.
    """
    schema, aside = scope.schema, _set_aside(scope)
    if scope.is_aimed:
        weights = dict.fromkeys(outcomes_of(scope, scope.options["target"]), 1.0)
    else:
        weights = {COUNT.outcome: COUNT.weight}
        aside |= {
            *schema["code"],
            *schema["key"],
            *schema["personal"],
            *schema["private"],
            *schema["unit"],
        }
        numbers = (name for name, kind in schema.types.items() if kind in ("number", "duration"))
        names = dict.fromkeys([*schema["outcome"], *schema["money"], *schema.gaps, *numbers])
        ranked = dict(zip(schema["outcome"], _OUTCOMES, strict=False))
        ranked |= {name: max(ranked.get(name, 0), _OUTCOMES[1]) for name in schema["money"][:1]}
        for name in [one for one in names if one not in aside][:_MOST_NUMBERS]:
            if schema.types.get(name) != "category":  # its shares are followed as any others are
                weights |= dict.fromkeys(outcomes_of(scope, [name]), ranked.get(name, _NUMBERS))
            elif len(own := outcomes_of(scope, [name])) == 1:
                weights[own[0]] = ranked.get(name, SHARES)
    blanks = blanks_of(scope, list(weights), _FEWEST_BLANK)
    weights |= {one: _BLANKS for one in blanks if one.name not in schema["time"]}
    return [_scaled(Measure(*one), has_several) for one in weights.items()]


def _scaled(measure: Measure, has_several: bool) -> Measure:
    sizes = np.abs(measure.outcome.quantiles).clip(max=_HUGE / _FAR)
    if not sizes.any():
        return measure
    low, middle, high = np.quantile(sizes, [0.01, 0.5, 0.99])
    is_skewed = high - middle > _SKEWED * (middle - low) and high > 2 * middle
    unit = float(np.quantile(sizes[sizes > 0], 0.25))
    return replace(measure, unit=unit, is_logged=bool(is_skewed and has_several))


def segmenting(scope: Scope) -> list[Attribute]:
    """Give the categories, codes and numbers of few values, each with its commonest values."""
    return list(_segmenting(scope))[:_MOST_ATTRIBUTES]


def _segmenting(scope: Scope) -> Iterator[Attribute]:
    schema, items, aside = scope.schema, scope.data.items, _set_aside(scope)
    codes = {*schema["code"], *schema["unit"]}
    is_single = pl.col("closed").is_null() | (pl.col("low") == pl.col("high"))
    is_own = pl.col("part").is_null() & ~pl.col("column").is_in(aside) & ~pl.col("multivalued")
    is_few = is_single.fill_null(False).all().over("column", "part") | pl.col("column").is_in(codes)
    among = items.frame.select((is_own & is_few).fill_null(False)).to_series().to_numpy()
    for one in attributes_of(scope, among):
        variable = one.variable
        if one.size <= 13 and len(month_numbers(one.grouping.values)) >= 12:
            continue  # the month of another date follows the time, as a part of it does
        if variable.is_category:
            yield replace(one, grouping=ByVariable(variable, one.grouping.values[:_MOST_VALUES]))
        elif not variable.is_temporal and one.size <= (FEW if one.is_ordered else _MOST_VALUES):
            yield one
