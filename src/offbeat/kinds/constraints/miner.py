"""Yield a table's constraints, the broken ones first."""

from collections.abc import Callable, Hashable, Iterator
from itertools import combinations, product

import numpy as np
import polars as pl

from offbeat.constraints.counting import constraints_of
from offbeat.constraints.families import families, merged
from offbeat.constraints.forms import CELLWISE, RULES
from offbeat.constraints.forms.formula import Equation
from offbeat.constraints.implied import implied
from offbeat.data.arrays import Bools
from offbeat.engine.minable import Minable
from offbeat.kinds.base.features import Features, Footprint, Topic, of_columns
from offbeat.kinds.base.listing import Candidates, Filter
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.selection import matching
from offbeat.kinds.constraints.finding import ConstraintFinding, frame_of
from offbeat.options.option import Options
from offbeat.text.messages import Message, Text

# Effects. A formula says what a cell should be. Any other rule says only that it is wrong.
_OF_A_FORMULA, _OF_A_RULE = 0.95, 0.88
_COMMON = 0.1  # of the rows: a rule that so many break has half the effect
_RELATED = "among the same columns as one listed"
_NOTICEABLE = 0.007  # of the rows: bad cells in fewer are worth less
_BETWEEN = [form for form in RULES if form not in CELLWISE]  # the rules between columns


class ConstraintMiner(Miner):
    finding = ConstraintFinding()

    @classmethod
    def scope_of(cls, data: Minable, options: Options, baseline: Minable | None = None) -> Scope:
        return Scope.of_cells(data, options)

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        columns = self.data.columns if self.data.sort.has_cells else ()
        self.names = [one.name for one in columns if one.chosen and one.name not in scope.excluded]
        self.found = constraints_of(self.data, self.names, scope.run.seed) if self.names else []
        self.implied: list[int] = []  # places in `found`
        self.absorbed: list[int] = []

    def candidates(self) -> Iterator[Candidates]:
        frame = frame_of(
            self.found, self.data.n_rows, most_examples=1 if self.scope.in_scan else None
        )
        frame = frame.with_columns(serial=pl.int_range(pl.len()))
        if self.options["form"]:
            frame = frame.filter(form=self.options["form"])
        excluded = self.data.items.frame.filter(~self.scope.allowed).select("column", given="value")
        named = frame.select("serial", "given", column=pl.col("columns").list.last())
        frame = frame.join(named.join(excluded, ["column", "given"]), "serial", "anti")
        if self.scope.is_aimed:
            frame = frame.filter(
                pl.col("columns").list.eval(pl.element().is_in(self._targets())).list.any()
            )
        if not self.options["all"]:
            frame = self._merged(frame)
        # The score is how rare its rows are, in bits, times how many bits it takes to count them.
        rows = pl.when(pl.col("form") == "unknown").then("count").otherwise("broken_count")
        score = (self.data.n_rows / rows.clip(1)).log(2) * (rows + 1).log(2)
        yield Candidates(frame.with_columns(score=score), why_none=self._why_none())

    def _merged(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Note which are implied, and let one dependency speak for those that go with it."""
        places = frame["serial"].to_numpy()
        is_implied = implied([self.found[place] for place in places], self.names)
        self.implied = places[is_implied].tolist()
        for place, one in merged(self.found, places[~is_implied].tolist()).items():
            if one is None:
                self.absorbed.append(place)
            else:
                self.found[place] = one
        also = [list(self.found[place].constraint.also) for place in places]
        return frame.with_columns(also=pl.Series(also, dtype=pl.List(pl.String)))

    def _targets(self) -> list[str]:
        """Name the columns that the user's targets are, or are items of."""
        items, words = self.data.items, [*self.options["target"], *self.scope.named]
        named = np.any([matching(word, items) for word in words], axis=0)
        return [*words, *items.frame["column"].filter(named).drop_nulls()]

    def filters(self) -> list[Filter]:
        def among(places: list[int]) -> Callable[[pl.DataFrame], Bools]:
            return lambda frame: frame["serial"].is_in(places).to_numpy()

        def are_related(ranked: pl.DataFrame) -> Bools:
            """A scan has room for one dependency among a few columns."""
            own = families([self.found[place] for place in ranked["serial"]])
            return np.array([bool(one) and one in own[:i] for i, one in enumerate(own)], bool)

        def is_calendar(frame: pl.DataFrame) -> Bools:
            """Leap years break rules among the parts. One that the date itself belies is news."""
            schema, names = self.scope.schema, pl.col("columns").list
            of_parts, of_time = (
                names.eval(pl.element().is_in(own)).list.all()
                for own in (list(schema["date_part"]), [*schema["date_part"], *schema["time"]])
            )
            is_so = of_parts | (of_time & (pl.col("broken_count") == 0))
            return frame.select(is_so & pl.col("form").is_in(_BETWEEN)).to_series().to_numpy()

        related = [Filter(_RELATED, are_related, "ranked")] if self.scope.in_scan else []
        return [
            Filter("that others imply", among(self.implied)),
            Filter(_RELATED, among(self.absorbed)),
            Filter("between the parts of one date", is_calendar),
            *related,
        ]

    def features(self, frame: pl.DataFrame) -> Features:
        """A rule that no row breaks is mere structure, as are columns that are blank together."""
        form, broken = pl.col("form"), pl.col("broken_count")
        is_together = pl.col("relation").eq_missing("together")
        is_plain = (form.is_in(RULES) & (broken == 0)) | is_together
        is_breach = form.is_in(_BETWEEN) & (form != "duplicate")
        # A rule is less of one for the rows that it cannot decide, and where many rows break it.
        share = broken / (pl.col("count") + broken).clip(1)
        doubt = pl.col("undecided_count").fill_null(0) / broken.clip(1) + (share / _COMMON) ** 2
        formula = pl.col("formula").struct
        is_exact = formula.field("relative") == 0
        # A column that only copies another is as likely a slip as a row that does.
        is_copy = pl.lit(
            pl.Series([self._is_copy(one) for one in frame["serial"]], dtype=pl.Boolean)
        )
        # Numbers in different units can keep an order by accident. Dates cannot.
        is_loose = (form == "order") & pl.col("dates").is_null()
        sure = pl.when(is_exact).then(_OF_A_FORMULA).when(is_loose).then(0.6).otherwise(_OF_A_RULE)
        cases: list[tuple[pl.Expr | bool, Topic, pl.Expr | float]] = [
            (is_copy & is_plain, Topic.BAD_CELL, 0.3),
            (
                is_plain,
                Topic.STRUCTURE,
                pl.when(is_together | (form == "formula")).then(1).otherwise(0.1),
            ),
            (is_breach, Topic.BREACH, sure / (1 + doubt)),
            (form == "unknown", Topic.BLANK, 0.5),
            # The more cells are miswritten, the more it matters.
            (form.is_in(["format", "spelling"]), Topic.BAD_CELL, share / (share + _NOTICEABLE)),
            (True, Topic.BAD_CELL, 0.5),
        ]
        topic = pl.coalesce(pl.when(is_so).then(one.value) for is_so, one, _ in cases)
        effect = pl.coalesce(pl.when(is_so).then(one) for is_so, _, one in cases)
        topics, effects = frame.select(topic=topic, effect=effect)
        outcome = of_columns(self.scope, frame["columns"].to_list())
        is_of_rows = (frame["form"] == "duplicate").to_numpy()
        return Features(topics.to_numpy(), effects.to_numpy(), outcome * ~is_of_rows)

    def _is_copy(self, serial: int) -> bool:
        one = self.found[serial].constraint
        return isinstance(one, Equation) and one.formula.is_copy and not one.dates

    def footprints(self, frame: pl.DataFrame) -> list[Footprint]:
        """It covers the cell that it shows as an example, and every placeholder or bad cell."""
        found = []
        for serial in frame["serial"]:
            one, tally, *_ = self.found[serial]
            rows = (
                [row for _, row, _ in tally.examples[:1]]
                if one.is_rule and not one.is_cellwise
                else tally.first_rows.tolist()
            )
            cells = frozenset(product(rows if one.form != "duplicate" else (), one.columns))
            links = map(frozenset, combinations(one.items_said(), 2))
            is_conditional = one.form == "unknown" and one.relation != "together"
            blanks = (("blank", name) for name in one.columns[:-1] if is_conditional)
            # One set of wrong cells is one fact, whichever forms it shows in.
            shown = frozenset(
                (row, one.column) for _, row, _ in tally.examples[:1] if one.is_cellwise
            )
            # So are the copies of one column.
            copied = frozenset(("copy", name) for name in one.columns if self._is_copy(serial))
            covers = frozenset[Hashable]([*cells, *links, *blanks, *copied])
            found.append(Footprint(frozenset(one.subjects()), covers, shown | copied))
        return found

    def ranking(self) -> list[pl.Expr]:
        """Broken rules come first, then other faults, then unknowns, and last what merely holds."""
        is_rule = pl.col("form").is_in(RULES)
        rules = pl.when(is_rule).then(pl.when(pl.col("broken_count") > 0).then(0).otherwise(3))
        tier = rules.when(pl.col("form") == "unknown").then(2).otherwise(1)
        return [tier, -pl.col("score"), pl.col("form") != "formula", pl.col("serial")]

    def _why_none(self) -> Text:
        if not self.data.sort.has_cells:
            return Message(
                "Constraints are about columns, and the data was read as {rows}s. "
                "If it has columns, give {--layout=table}.",
                rows=self.data.sort.noun,
            )
        which = f"of the form {self.options['form']} " if self.options["form"] else ""
        about = "about the {--target} " if self.scope.is_aimed else ""
        template = "No constraint {which}" + about + "holds in nearly all rows, far beyond chance."
        return Message(template, which=which)
