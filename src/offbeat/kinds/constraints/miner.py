"""Yield a table's constraints, the broken ones first."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools
from offbeat.engine.minable import Minable
from offbeat.kinds.base.miner import ORDINARY, PLAIN, STRIKING, Candidates, Footprint, Miner
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.selection import matching
from offbeat.kinds.constraints.constraint import MOST_BROKEN
from offbeat.kinds.constraints.counting import constraints_of
from offbeat.kinds.constraints.finding import ConstraintFinding, frame_of
from offbeat.kinds.constraints.forms.registry import RULES
from offbeat.kinds.constraints.implied import implied
from offbeat.kinds.shared.interest import saturating
from offbeat.options.option import Options
from offbeat.text.messages import Message, Text


class ConstraintMiner(Miner):
    finding = ConstraintFinding()
    is_in_scan = True
    prefers = "table"

    @classmethod
    def scope_of(cls, data: Minable, options: Options, baseline: Minable | None = None) -> Scope:
        """A target may also be a column that has no items, such as an identifier."""
        mined = [word for word in options["target"] or () if word not in data.source_columns]
        return replace(super().scope_of(data, {**options, "target": mined}), options=options)

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        columns = self.data.columns if self.data.sort.has_cells else ()
        self.names = [one.name for one in columns if one.chosen and one.name not in scope.excluded]
        self.found = constraints_of(self.data, self.names, scope.run.seed) if self.names else []

    def candidates(self) -> Iterator[Candidates]:
        frame = frame_of(
            self.found, self.data.n_rows, most_examples=1 if self.scope.in_scan else None
        )
        frame = frame.with_columns(_place=pl.int_range(pl.len()))
        if self.options["form"]:
            frame = frame.filter(form=self.options["form"])
        excluded = self.data.items.frame.filter(~self.scope.allowed).select("column", given="value")
        named = frame.select("_place", "given", column=pl.col("columns").list.last())
        frame = frame.join(named.join(excluded, ["column", "given"]), "_place", "anti")
        if self.scope.is_aimed:
            frame = frame.filter(
                pl.col("columns").list.eval(pl.element().is_in(self._targets())).list.any()
            )
        yield Candidates(frame)

    def _targets(self) -> list[str]:
        """Name the columns that the user's targets are, or are items of."""
        items, words = self.data.items, [*self.options["target"], *self.scope.named]
        named = np.any([matching(word, items) for word in words], axis=0)
        return [*words, *items.frame["column"].filter(named).drop_nulls()]

    def redundant(self, frame: pl.DataFrame) -> Mapping[str, Bools]:
        found = [self.found[place] for place in frame["_place"]]
        return {"that others imply": implied(found, self.names)}

    def measured(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Score how rare its rows are, in bits, times how many bits it takes to count them."""
        count, broken = pl.col("count"), pl.col("broken_count")
        named = pl.when(pl.col("form") == "unknown").then(count).otherwise(broken)
        score = (self.data.n_rows / named.clip(1)).log(2) * (named + 1).log(2)
        return frame.with_columns(score=score)

    def tiers(self) -> list[pl.Expr]:
        """Broken rules come first, then other faults, then unknowns, and last what merely holds."""
        is_rule = pl.col("form").is_in(RULES)
        tier = pl.when(is_rule).then(pl.when(pl.col("broken_count") > 0).then(0).otherwise(3))
        return [tier.when(pl.col("form") == "unknown").then(2).otherwise(1)]

    def interest(self, frame: pl.DataFrame) -> pl.Expr:
        """A rule is the more telling the fewer rows break it, and mere structure if none does."""
        form, broken, ties = pl.col("form"), pl.col("broken_count"), self.scope.ties
        share = broken / (pl.col("count") + broken)
        # Columns that restate each other are bound to be unknown together.
        is_bound = pl.Series(
            [
                all(ties.are_tied((names[0], None), (n, None)) for n in names)
                for names in frame["columns"]
            ],
            dtype=pl.Boolean,
        )
        is_together = pl.col("relation").eq_missing("together")
        return (
            pl.when(form.is_in(RULES) & (broken == 0))
            .then(PLAIN)
            .when(form.is_in(RULES))
            .then(
                STRIKING
                * (1 - saturating(share, MOST_BROKEN))
                * pl.when(form == "formula").then(1).otherwise(0.8)
            )
            .when(is_together)
            .then(pl.when(is_bound).then(0).otherwise(ORDINARY))
            .otherwise((STRIKING + ORDINARY) / 2)
        )

    def footprints(self, frame: pl.DataFrame) -> list[Footprint]:
        """It covers the cell that it shows as an example, and every cell of a placeholder."""
        found = []
        for one, tally, *_ in (self.found[place] for place in frame["_place"]):
            rows = (
                [row for _, row, _ in tally.examples[:1]]
                if one.is_rule
                else tally.first_rows.tolist()
            )
            cells = frozenset(product(rows if one.form != "duplicate" else (), one.columns))
            links = map(frozenset, combinations(one.items_said(), 2))
            found.append(Footprint(frozenset(one.subjects()), cells.union(links)))
        return found

    def ranking(self) -> list[pl.Expr]:
        return [-pl.col("score"), pl.col("form") != "formula", pl.col("_place")]

    def why_none(self) -> Text:
        if not self.data.sort.has_cells:
            return Message(
                "Constraints are about columns, and the data was read as {rows}s. "
                "If it has columns, give {--layout=table}.",
                rows=self.data.sort.noun,
            )
        which = f"of the form {self.options['form']} " * bool(self.options["form"])
        about = "about the {--target} " * self.scope.is_aimed
        template = "No constraint {which}" + about + "holds in nearly all rows, far beyond chance."
        return Message(template, which=which)
