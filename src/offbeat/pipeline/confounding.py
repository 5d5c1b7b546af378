"""Judge each pattern's links against the simpler facts that could account for them."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from operator import eq
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.data.bins import FEW
from offbeat.data.groupings import BySize, ByVariable, Grouping, starts_of
from offbeat.data.items import Items, Subject
from offbeat.engine.minable import Minable, Part
from offbeat.engine.running import Run
from offbeat.kinds.base.links import Links
from offbeat.kinds.base.pattern import Pattern
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.shared.strata import third_columns
from offbeat.pipeline.serial import log_p_in_time
from offbeat.stats.clustering import design_effects, gram, gram_of_counts
from offbeat.stats.significance import ALPHA, Z, log_p_values
from offbeat.stats.stratified import Stratified

_RESTATED = 0.1  # a third column that leaves less of a side's variance only restates that side
_RESTATED_BY_NUMBER = 0.25  # the same for a number and a category, as a fare restates the class
_LOG_CLEAR = math.log(0.001)  # what is left of a link must be this clear to stand as its own
_LARGER = 1.1  # baskets with a side must hold so many times the other items for size to matter
_CELLS = 1 << 21  # links times groups at a time, which bounds memory


class Judgement(NamedTuple):
    """Of each pattern, by its main link. The p-values do not yet allow for units."""

    log_p_overall: Floats  # in the rows where its columns apply
    log_p: Floats  # the highest, there and within third columns
    log_p_further: Floats  # the same for its further links; 0 if one is slight or explained
    is_slight: Bools
    explained_by: pl.Series
    expected: Floats  # its count, given that column, or the sizes, or where its columns apply
    unexplained: Floats  # the share of its excess that no third column accounts for
    n_units: Floats  # behind it, or NaN
    design_effect: Floats
    log_p_in_time: Floats  # the highest of all its links, where close rows are alike

    def by_cases(self, log_p: Floats) -> Floats:
        """A design effect divides χ² (Rao and Scott, 1981), and log p is about −χ²/2."""
        return np.asarray(np.maximum(log_p / self.design_effect, self.log_p_in_time))

    def fields(self, scope: Scope) -> list[pl.Series]:
        expected = pl.Series("expected_within", self.expected, nan_to_null=True)
        units = pl.Series("unit_count", self.n_units, nan_to_null=True).cast(pl.Int64)
        thirds = third_columns(scope) if self.explained_by.count() else []
        ranged = (one for one in thirds if isinstance(one, ByVariable) and one.in_ranges)
        edges = {one.name: one.edges.tolist() for one in ranged}
        by = self.explained_by.alias("explained_by")
        at = pl.Series("explained_edges", list(map(edges.get, by)), pl.List(pl.Float64))
        return [by, at, expected, *([units] if scope.unit else [])]


def judgement(
    kind: Pattern, frame: pl.DataFrame, data: Minable, scope: Scope, thirds: Sequence[Grouping]
) -> Judgement:
    n, items, run = frame.height, data.items, scope.run
    every = kind.links(frame, items)
    found = Judgement(
        np.full(n, -np.inf),
        np.full(n, -np.inf),
        np.full(n, -np.inf),
        np.zeros(n, bool),
        pl.repeat(None, n, dtype=pl.String, eager=True),
        np.full(n, np.nan),
        np.ones(n),
        np.full(n, np.nan),
        kind.design_effects(data, frame, scope.unit, run) if scope.unit else np.ones(n),
        kind.log_p_in_time(data, frame, scope.stretches, run)
        if scope.stretches
        else np.full(n, -np.inf),
    )
    if not every or not len((links := Links.stack(every)).owner):
        return found
    applying = scope.ties.applying(kind.items_of(frame), items)
    links = links._replace(among=links.among & applying.take(links.owner))
    each = _judged(links, data, scope, thirds, kind.slight)
    is_main = np.arange(each.height) < len(every[0].owner)
    fails = (each["is_slight"] | each["explained_by"].is_not_null()).to_numpy()
    further = np.where(fails, 0, each["log_p"].to_numpy())
    np.maximum.at(found.log_p_further, links.owner[~is_main], further[~is_main])
    np.maximum.at(found.design_effect, links.owner, each["design_effect"].to_numpy())
    np.maximum.at(found.log_p_in_time, links.owner, each["log_p_in_time"].to_numpy())
    main, owners = each.filter(is_main), every[0].owner
    for name in ("log_p_overall", "log_p", "is_slight", "expected", "unexplained", "n_units"):
        getattr(found, name)[owners] = main[name].to_numpy()
    explained_by = found.explained_by.scatter(owners, main["explained_by"])
    return found._replace(
        explained_by=explained_by, expected=kind.expectation(frame, found.expected)
    )


def _judged(
    links: Links, data: Minable, scope: Scope, thirds: Sequence[Grouping], slight: float
) -> pl.DataFrame:
    margins = data.count(links.margins(), scope.run).reshape(4, -1)
    rows, given, outcome, both = margins
    is_up = links.sign > 0
    log_p = log_p_values(
        np.where(is_up, both, given - both), given, np.where(is_up, outcome, rows - outcome), rows
    )
    crude = Stratified.of(margins[:3, :, None].astype(float), np.zeros(1, int))
    excess = links.sign[:, None] * (both[:, None] - crude.expected)
    frame = pl.DataFrame({"log_p_overall": log_p, "log_p": log_p}).with_columns(
        is_slight=crude.effect(excess)[:, 0] < slight,
        explained_by=pl.lit(None, pl.String),
        expected=crude.expected[:, 0],
        unexplained=1.0,
        n_units=np.nan,
        design_effect=1.0,
    )
    frame = frame.with_row_index("link")
    real = np.flatnonzero(log_p <= math.log(ALPHA))  # the others have nothing to explain
    in_time = np.full(len(log_p), -np.inf)
    in_time[real] = log_p_in_time(links.take(real), log_p[real], data, scope)
    frame = frame.with_columns(log_p_in_time=in_time)
    if scope.unit and len(real):
        effects, n_units = _clustering(links.take(real), margins[:, real], data, scope)
        new = {"link": frame["link"][real], "design_effect": effects, "n_units": n_units}
        frame = frame.update(pl.DataFrame(new), on="link")
    step = max(_CELLS // max(int(starts_of(thirds)[-1]), 1), 1)
    for some in np.split(real, range(step, len(real), step)) if thirds and len(real) else ():
        own = Stratified(*(field[some] for field in crude))
        within = _within(
            links.take(some), own, both[some], frame[some], data, scope, thirds, slight
        )
        frame = frame.update(within, on="link")
    return frame


def _within(
    links: Links, crude: Stratified, both: Ints, frame: pl.DataFrame, data: Minable, scope: Scope,
    thirds: Sequence[Grouping], slight: float,
) -> pl.DataFrame:  # fmt: skip
    """Test the links within each third column, and keep the one that leaves the least of them."""
    n = len(both)
    tables = data.tally(links.margins().take(np.arange(3 * n)), thirds, scope.run)
    tables = tables.reshape(3, n, -1)
    within = Stratified.of(tables, starts_of(thirds)[:-1])
    whole, excess = (links.sign[:, None] * (both[:, None] - s.expected) for s in (crude, within))
    # Small strata shrink the excess but not the odds ratio, so that must have shrunk too, for all
    # that one can tell.
    least_effect = within.effect(excess - Z * np.sqrt(within.variance))
    left = np.maximum(excess / whole, least_effect / crude.effect(whole))
    spreads = within.given_spread / crude.given_spread, within.outcome_spread / crude.outcome_spread
    applies = _may_explain(links, spreads, data.items, scope, thirds)
    is_tested = applies & (left <= 1 / 2)
    by_size = np.zeros(n, bool)
    if isinstance(thirds[0], BySize):  # it is allowed for, however little of a link it takes
        by_size = _are_larger(links, tables[..., : len(thirds[0])], data.adds_to_size)
        by_size &= np.minimum(*spreads)[:, 0] >= _RESTATED
        applies[:, 0] = is_tested[:, 0] = by_size
    log_p = np.where(is_tested, within.log_p(excess), -np.inf)
    is_unclear = log_p / frame["design_effect"].to_numpy()[:, None] > _LOG_CLEAR
    is_gone = is_unclear | (within.effect(excess) < slight) | (left <= 1 / 4)
    explains = is_tested & (left <= 1 / 2) & is_gone
    # Where several leave nothing, the one that is closest to the count seen is named.
    best = np.where(applies, np.abs(excess / whole) - 1e6 * explains, np.inf).argmin(axis=1)
    at = np.arange(n), best
    names = pl.Series([third.name for third in thirds]).gather(best)
    fairest = np.where(by_size, within.expected[:, 0], crude.expected[:, 0])
    return frame.with_columns(
        log_p=np.maximum(frame["log_p"].to_numpy(), log_p.max(axis=1)),
        explained_by=pl.when(pl.Series(explains[at])).then(names),
        expected=np.where(explains[at], within.expected[at], fairest),
        unexplained=np.where(applies, excess / whole, 1).min(axis=1).clip(0, 1),
    )


def _may_explain(
    links: Links, spreads: tuple[Floats, Floats], items: Items, scope: Scope,
    thirds: Sequence[Grouping],
) -> Bools:  # fmt: skip
    """By link and third column. `spreads` are the shares of each side's variance that it leaves."""

    def touching(queries: Ragged, are_related: Callable[[Subject, Subject], bool]) -> Bools:
        ids = np.where(queries.values < 0, ~queries.values, queries.values)
        is_item = ~items.is_unknown[ids]
        own, places = np.unique(items.variable[ids[is_item]], return_inverse=True)
        subjects = (items.subjects.get(a) or (items.names[a], None) for a in own.tolist())
        related = [are_related(a, third.subject) for a in subjects for third in thirds]
        marked = np.zeros((len(queries), len(thirds)), bool)
        by_item = np.array(related, bool).reshape(-1, len(thirds))[places]
        np.logical_or.at(marked, queries.owners[is_item], by_item)
        return marked

    is_number = np.array([isinstance(one, ByVariable) and len(one.edges) >= FEW for one in thirds])
    stands_between = np.ones_like(spreads[0], bool)
    for side, other, spread in zip(
        (links.given, links.outcome), (links.outcome, links.given), spreads, strict=True
    ):
        # A column between two others tells more of each than they do of each other.
        by_other = np.where(touching(other, eq), spread, 1).min(axis=1, keepdims=True)
        is_category = (
            side.keep(items.is_range[side.values.clip(0)] & (side.values >= 0)).lengths == 0
        )
        least = np.where(is_category[:, None] & is_number, _RESTATED_BY_NUMBER, _RESTATED)
        stands_between &= (spread < by_other) & (spread >= least)
    # Narrower ranges of a column that the link is already held in can always account for it.
    is_held = touching(links.among, eq)
    is_own = touching(links.given & links.outcome, scope.ties.are_tied)
    return np.asarray(~is_own & (is_held | stands_between))


def _are_larger(links: Links, by_size: Floats, adds_to_size: Bools) -> Bools:
    """Mark the links whose sides are both in baskets that are large, apart from those items."""
    marked, (rows, given, outcome) = links.sign > 0, by_size
    for side, counts in ((links.given, given), (links.outcome, outcome)):
        inside, outside = (
            (one @ BySize.tops) / one.sum(axis=1).clip(1) for one in (counts, rows - counts)
        )
        own = side.keep(adds_to_size[np.maximum(side.values, ~side.values)]).lengths
        marked &= inside - own > _LARGER * outside
    return marked


def _clustering(links: Links, margins: Ints, data: Minable, scope: Scope) -> tuple[Floats, Floats]:
    """Give each link's design effect, and the number of units with both its sides."""
    sums = data.merged(partial(_sums_by_unit, links, scope.unit), scope.run, scope.unit)
    effects = design_effects(
        gram_of_counts(margins.T.astype(float)), sums[:, :16].reshape(-1, 4, 4)
    )
    # A claim about one unit rests on that unit's rows.
    columns = data.items.of_columns(scope.unit)
    named = links.among & links.given & links.outcome
    is_about_one = named.keep(columns[named.values.clip(0)] & (named.values >= 0)).lengths > 0
    return np.where(is_about_one, 1, effects), np.where(is_about_one, np.nan, sums[:, 16])


def _sums_by_unit(links: Links, unit: Sequence[str], part: Part, run: Run) -> Floats:
    n, sums = len(links.owner), []
    width = part.counts_by_unit(Ragged.from_lists([]), unit, run).shape[1]
    step = max(_CELLS // width, 1)
    for some in np.split(np.arange(n), range(step, n, step)):
        queries, places = links.take(some).margins().distinct()
        terms = part.counts_by_unit(queries, unit, run)[places.reshape(4, -1).T]
        alone, shared = terms[..., 0], terms[..., 1:]
        grams = gram_of_counts(alone) + gram(shared)
        n_units = alone[:, 3] + np.count_nonzero(shared[:, 3], axis=1)
        sums.append(np.c_[grams.reshape(-1, 16), n_units])
    return np.concatenate(sums)
