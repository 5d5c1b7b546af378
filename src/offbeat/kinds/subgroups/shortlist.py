"""Run the searches, share α among them, and keep the groups that are worth counting in full."""

import math
from collections import defaultdict
from collections.abc import Sequence

from offbeat.engine.search import too_many
from offbeat.kinds.base.features import saturating
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.shared.attributes import Attribute, attributes_of
from offbeat.kinds.shared.outcomes import Outcome, blanks_of, outcomes_of
from offbeat.kinds.subgroups.concentration import FORM, ROWS, concentrations
from offbeat.kinds.subgroups.confounding import Held, held_fixed
from offbeat.kinds.subgroups.restating import are_kin, restating
from offbeat.kinds.subgroups.search import Group, Search
from offbeat.kinds.subgroups.statistics import explained_share, log_p_of
from offbeat.text.messages import Message

# Shares of α. What is left is for concentration, which is tested at a fixed and strict level.
_OF_SINGLES, _OF_LONGER, _OF_BLANKS = 0.5, 0.25, 0.15
_COUNTED = 20  # groups of each form that are counted in full, at the least
_BEAM = 10  # of the best groups, which are given a third condition, and so on
# Of its score, which a group keeps for the schema's later outcomes, or for a column of its kin.
_DOUBTFUL = 1 / 4
_TURNED = 2 / 3  # the same, where the first is its condition: the link may be far clearer that way
_SOME_BLANKS = 0.02  # of the rows, at which blanks count for a half
_FEWEST_HITS = 3  # a rarer value lines up with any column that is odd in its rows: no news
_ROWS_EACH = 30  # with fewer for each value, a column names cases, and accounts for nothing


class Shortlist:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.groups, self.n_unbuilt = scope, list[Group](), 0
        self.outcomes, self.restating = list[Outcome](), dict[Outcome, list[str]]()
        self.unit = _unit(scope)
        self.held = defaultdict[Group, Held](Held)
        if not (scope.data.sort.has_cells and scope.data.n_rows):
            return
        least = scope.options["min_count"]
        self.outcomes = outcomes_of(scope, scope.options["target"] or scope.schema["outcome"])
        attributes, blanks = attributes_of(scope), blanks_of(scope, self.outcomes, least)
        self.search = Search(scope.data, [*self.outcomes, *blanks], attributes, least, scope.run)
        self.columns = dict[Outcome, dict[Attribute, float]]()
        for one in (*self.outcomes, *blanks):
            # A number says more than a flag that is a cut of it.
            said = (own for o, own in self.restating.items() if o.is_number or not one.is_number)
            is_said = any(one.name in names for names in said)
            if scope.is_aimed or one.is_blank or not is_said:
                self.columns[one] = self._columns_for(one)
        self.outcomes = [one for one in self.outcomes if one in self.columns]
        singles = self._singles(self.outcomes, _OF_SINGLES)
        found = [self._best(singles, 2), self._best(self._longer(), 1)]
        found.append(self._best(self._singles(blanks, _OF_BLANKS), 1))
        self.groups = [one for some in found for one in some]
        if not scope.all:
            self._hold_fixed([one for one in self.groups if not one.outcome.is_blank])
        self.groups += concentrations(scope, self._amounts(), least)
        if len(self.groups) > scope.run.max_results:
            raise too_many("subgroups", Message("Give a {--target}."), scope.run)

    def weight(self, group: Group) -> float:
        """Give the share of its score that a group keeps, for what it is about."""
        outcome, scope = group.outcome, self.scope
        if outcome.is_blank:
            return float(saturating(self.search.spreads[outcome].mean, _SOME_BLANKS))
        is_sure = scope.is_aimed or outcome.name not in scope.schema["outcome"][1:]
        if group.form == FORM:
            return 1.0 if is_sure else _TURNED if group.attributes else _DOUBTFUL
        is_turned = any(
            a.is_ordered and a.name in scope.schema["outcome"][:1] for a in group.attributes
        )
        is_bound = any(are_kin(scope, outcome, one) for one in group.attributes)
        return (1.0 if is_sure else _TURNED if is_turned else _DOUBTFUL) * _DOUBTFUL**is_bound

    def _amounts(self) -> dict[Outcome, list[Attribute]]:
        """Give what may be concentrated, each with the columns that it may be concentrated in."""
        scope, every = self.scope, self.search.attributes
        others = [] if scope.is_aimed else [ROWS, *outcomes_of(scope, scope.schema["money"][:1])]
        return {
            one: list(self.columns.get(one, every))
            for one in (*self.outcomes, *others)
            if one == ROWS or (one.is_number and one.name not in scope.schema["rate"])
        }

    def _columns_for(self, outcome: Outcome) -> dict[Attribute, float]:
        """Give those that may make its groups, by falling share of its variance explained."""
        spread = self.search.spreads[outcome]
        explained = {
            one: explained_share(table[:, :-1], spread)
            for one, table in self.search.tables[outcome].items()
            if not _overlaps(outcome, one)
        }
        aside = set() if self.scope.all else restating(self.scope, outcome, explained)
        if aside and (outcome.is_number or spread.count * spread.mean >= _FEWEST_HITS):
            self.restating[outcome] = [one.name for one in explained if one in aside]
        # Of columns that restate each other, the schema's first speaks for them.
        copies = {name for own in self.scope.schema.groups.get("restates", ()) for name in own[1:]}
        order = sorted(explained, key=lambda a: (-round(explained[a], 9), a.name in copies))
        return {one: explained[one] for one in order if one not in aside}

    def _singles(self, outcomes: Sequence[Outcome], share: float) -> list[Group]:
        each = (self.search.single(one, a) for one in outcomes for a in self.columns[one])
        n_columns = sum(len(self.columns[one]) for one in outcomes)
        return self._passing([one for one in each if one], n_columns * self.scope.screening / share)

    def _longer(self) -> list[Group]:
        """Every two columns are tried. From there on, only the best groups are extended."""
        scope, found = self.scope, list[Group]()
        n_layers = min(scope.options["max_length"], len(self.search.attributes)) - 1
        first = self.outcomes[:1] if scope.in_scan and not scope.is_aimed else self.outcomes
        columns, layer = {one: list(self.columns[one]) for one in first}, list[Group]()
        for length in range(2, n_layers + 2):
            if length == 2:
                layer = [one for some in self.search.pairs(columns) for one in some]
            else:
                layer = self.search.longer(sorted(layer, key=lambda g: -abs(g.z))[:_BEAM], columns)
            n_sets = sum(math.comb(len(own), length) for own in columns.values())
            found += self._passing(layer, n_sets * scope.screening**length * n_layers / _OF_LONGER)
        return found

    def _passing(self, groups: Sequence[Group], n_sets: float) -> list[Group]:
        """Each set of columns gets an equal part of α, which its own groups then share."""
        shared = [one._replace(log_tests=one.log_tests + math.log(n_sets)) for one in groups]
        level = math.inf if self.scope.all else math.log(self.scope.alpha)
        return [one for one in shared if log_p_of(one.z) + one.log_tests <= level]

    def _best(self, groups: Sequence[Group], times: int) -> list[Group]:
        """To count one takes a pass over the rows, so only a few more than are listed are."""
        scope = self.scope
        if scope.all or scope.rank_by or scope.options["known"] is not None:
            return list(groups)
        most = times * max(scope.options["top"] or 0, _COUNTED)
        order = sorted(groups, key=lambda one: -self.weight(one) * abs(one.z))
        self.n_unbuilt += len(order[most:])
        return order[:most]

    def _hold_fixed(self, groups: Sequence[Group]) -> None:
        for group, inside in zip(groups, self.search.within(groups), strict=True):
            outcome = group.outcome
            thirds = {a: inside[a] for a in self.columns[outcome] if self._may_explain(a, group)}
            every, spread = self.search.tables[outcome], self.search.spreads[outcome]
            self.held[group] = held_fixed(thirds, every, spread.variance)
        # Of two columns that account for each other, neither is told as the cause.
        singles = {(g.outcome, *g.attributes): self.held[g] for g in groups if len(g.items) == 1}
        for group in (one for one in groups if len(one.items) == 1):
            own, decided = self.held[group]
            mutual = {
                one
                for one in own
                if group.attributes[0] in singles.get((group.outcome, one), Held()).explained_by
            }
            self.held[group] = Held(tuple(a for a in own if a not in mutual), decided | mutual)

    def _may_explain(self, third: Attribute, group: Group) -> bool:
        """One of several conditions may, by its narrow ranges: the others then add nothing."""
        schema, name = self.scope.schema, third.variable.column
        if any(one.columns & third.columns for one in group.attributes):
            return third in group.attributes and third.is_ordered and len(group.items) > 1
        if name in self.unit or are_kin(self.scope, group.outcome, third):
            return False
        if not third.is_ordered:
            return third.size * _ROWS_EACH <= self.scope.data.n_rows
        # No measure is the cause of the calendar.
        calendar = {*schema["time"], *schema["date_part"]}
        is_dated = all(one.columns <= calendar for one in group.attributes)
        return not (is_dated and third.is_measure and name not in calendar)


def _overlaps(outcome: Outcome, attribute: Attribute) -> bool:
    """A gap may differ by when it began, but it is bound to by when it ended."""
    since = outcome.item.since if outcome.item else None
    if since and attribute.columns == {since}:
        return False
    return not outcome.columns.isdisjoint(attribute.columns)


def _unit(scope: Scope) -> list[str]:
    """People's rows are alike even where no other column shows it, so they count as units too."""
    if scope.unit or scope.options["no_unit"] or not scope.data.sort.has_cells:
        return list(scope.unit)
    schema, kinds = scope.schema, ("category", "number")
    return [name for name in schema["personal"] if schema.types[name] in kinds][:1]
