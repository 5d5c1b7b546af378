"""Say how one figure departs from its history, and find the rows that show it."""

import calendar
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from offbeat.constraints.counting import Counted, tallies_of
from offbeat.data.arrays import Ints
from offbeat.data.notation import show_date, show_figure, show_number, show_time
from offbeat.data.periods import dates
from offbeat.engine.local import LocalDataset
from offbeat.findings.free_text import is_remark
from offbeat.kinds.constraints.finding import frame_of
from offbeat.kinds.gate.checks import CHECKS
from offbeat.kinds.gate.columns import numbers_of_dates
from offbeat.kinds.gate.counting import Batches, Tally
from offbeat.kinds.gate.departures import Departure
from offbeat.kinds.gate.failures import DRAWN, NAMED, NO_ROWS, Failure, names_of
from offbeat.kinds.gate.feed import as_categories
from offbeat.kinds.gate.history import History
from offbeat.kinds.gate.tallies import key_of
from offbeat.reading.records import column_of
from offbeat.reading.text import as_text, tidy_cells
from offbeat.text.quoting import MARKED, REMARK, quotation
from offbeat.text.wording import counted, listed, percent, quoted, roughly


@dataclass(frozen=True, eq=False)
class Words:
    """Makes a failure of one departure."""

    of: Departure
    tally: Tally
    batch: Batches
    history: History  # with the batch as its last
    latest: float  # the history's last time before it

    def failure(self) -> Failure:
        check, sums = CHECKS[self.of.check], self.history.sums[self.of.series, :2, -DRAWN:]
        with np.errstate(all="ignore"):
            figures = sums[1] / sums[0]
        scale = {"rows": "count", "share": "share"}.get(check.statistic) or self._scale
        sentences = tuple(getattr(self, f"_{check.statistic}")())
        of, columns = self.of, self.tally.key.columns
        return Failure(
            of.check, check.form, columns, sentences, self.rows, of.usual, of.present, scale,
            figures, of.excess,
        )  # fmt: skip

    @cached_property
    def rows(self) -> Ints:
        """Give those that a share counts, or those beyond what is usual, the furthest first."""
        values, statistic = self.tally.of_rows(), CHECKS[self.of.check].statistic
        if self.of.check == "filled":
            return np.flatnonzero(~values.astype(bool))
        if statistic == "share":
            return np.flatnonzero(values)
        if CHECKS[self.of.check].form == "volume":  # its rows are those that are not there
            return NO_ROWS
        beyond = np.sign(self.of.present - self.of.usual) * (values - self.of.usual)
        rows = np.flatnonzero(beyond > 0 if statistic == "extreme" else ~np.isnan(beyond))
        return rows[np.argsort(-beyond[rows], kind="stable")]

    @property
    def _name(self) -> str:
        return self.tally.key.columns[0]

    @property
    def _scale(self) -> str:
        scale = self.history.feed.columns[self._name].scale
        return "number" if self.of.check == "length" else scale.replace("gap", "duration")

    @property
    def _n_known(self) -> int:
        return self.batch.cells(self._name).count() if self.of.check == "new" else 0

    @property
    def _kind(self) -> str:
        one = self.history.feed.columns[self._name]
        is_clock = one.scale == "time" and one.role != "calendar"
        return "time of day" if is_clock else "duration" if one.type.is_duration else one.type.kind

    @property
    def _subject(self) -> str:
        one, timeline = self.history.feed.columns[self._name], self.history.feed.timeline
        if self.of.check == "length":
            return f"The length of {self._name}"
        if one.scale == "gap" and timeline:
            return f"The time from {timeline.columns[0]} to {self._name}"
        is_dated = one.scale == "time" and one.role == "calendar"
        return f"The time of day in {self._name}" if is_dated else self._name

    @property
    def _for(self) -> str:
        """Name the place in a cycle that the usual figure is for."""
        moment, period = self.history.moments[-1:], self.history.period
        if self.of.cycle == 1 or not (period and np.isfinite(moment).all()):
            return ""
        when = dates(moment)[0]
        places = {7: f"a {when:%A}", 12: calendar.month_name[when.month], 24: f"{when:%H}:00"}
        return f" for {places.get(self.of.cycle, f'the same {period} before')}"

    def _number(self, value: float, *, is_exact: bool = False) -> str:
        if self._scale == "time":
            text = show_time(value)
        elif is_exact and self._scale == "number":
            text = show_number(value)
        else:
            pair = self.of.usual, self.of.present
            pair = pair if CHECKS[self.of.check].statistic == "mean" else (value, value)
            text = show_figure(value, pair, is_duration=self._scale == "duration")
        return text if self.of.check == "length" else quotation(text, self._name)

    def _rows(self) -> Iterator[str]:
        rows = counted(int(self.of.present), "row")
        yield f"The batch has {rows}, against a usual {roughly(self.of.usual)}{self._for}"

    def _mean(self) -> Iterator[str]:
        present, usual = self._number(self.of.present), self._number(self.of.usual)
        is_size = self.of.check == "size"
        subject = f"The typical size of {self._name} is" if is_size else f"{self._subject} averages"
        yield f"{subject} {present}, against a usual {usual}{self._for}"

    def _extreme(self) -> Iterator[str]:
        present, usual = (self._number(x, is_exact=True) for x in (self.of.present, self.of.usual))
        if self.of.check in ("ends", "starts"):
            side = "earlier" if self.of.check == "ends" else "later"
            yield (
                f"The batch {self.of.check} at {present} by {self._name}. No usual batch "
                f"{self.of.check} {side} than {usual}"
            )
            return
        end, side = ("high", "above") if self.of.check == "highest" else ("low", "below")
        yield (
            f"{self._subject} is as {end} as {present}. It is {side} {usual}, the {self.of.check} "
            f"in a usual batch, in {self._of_rows(len(self.rows))}"
        )

    def _of_rows(self, count: int) -> str:
        n, is_all = int(self.tally.sums[0, 0]), self.tally.sums[0, 0] == self.batch.sizes[0]
        rows = counted(n, "row")
        if not is_all:
            is_sampled = self.of.check.startswith("seen") or n < self._n_known
            rows += " that were compared" if is_sampled else " that have it"
            rows = counted(n, "different row") if self.of.check == "copies" else rows
        if count in (0, n):
            return f"{'all' if count else 'none of'} {rows}" if n > 1 else "the one row"
        return f"{count:,} of {rows} ({percent(count / n)})"

    def _share(self) -> Iterator[str]:
        check, key, data = self.of.check, self.tally.key, self.batch.data
        rows, usual = self._of_rows(int(self.tally.sums[1, 0])), self.of.usual
        against = f"a usual {percent(usual)}{self._for}" if usual else "none in a usual batch"
        if check == "same":
            yield "The batch is the same as an earlier one, row for row"
        elif check == "breach" and key.value != "dependency":
            yield from self._breach(against)
        elif check == "blank alone":
            together = key.value.endswith("together")
            where = "" if together else f", given {key.columns[-1]}"
            names = names_of(key.columns if together else key.columns[:-1])
            yield f"The blanks in {names} do not fall as usual{where} in {rows}, against {against}"
        else:
            subject = self._subject if check == "commonest" else names_of(key.columns or ("",))
            says = CHECKS[check].says.format(
                subject,
                self._value(),
                rows=rows,
                columns=key.columns[::-1],
                kind=self._kind if key.columns else "",
                latest=self._moment(self.latest) if check == "stale" else "",
            )
            says += "" if rows in says else f" in {rows}"
            if check in ("commonest", "heap") and usual:
                which = (
                    "commonest value" if check == "commonest" else "commonest of its rare values"
                )
                yield f"{says}. Usually the {which} has {percent(usual)}"
            else:
                yield f"{says}, against {against}"
        if CHECKS[check].quotes and key.columns:
            yield self._examples(data)

    def _moment(self, moment: float) -> str:
        timeline = self.history.feed.timeline
        return show_date(moment) if timeline and timeline.has_calendar else show_number(moment)

    def _value(self) -> str:
        """Write the value that a share is of."""
        if self.of.check not in ("commonest", "heap", "value", "vanished"):
            return ""
        one, text = self.history.feed.columns[self._name], self.tally.key.value
        if self.of.check in ("commonest", "heap"):
            if one.type.kind == "date":
                return self._number(numbers_of_dates(self.batch, self._name, one)[self.rows[0]])
            text = as_categories(self.batch.cells(self._name)[self.rows[:1]])[0]
        return quotation(text if one.is_measured else quoted(text), self._name)

    def _examples(self, data: LocalDataset) -> str:
        """Quote the commonest cells at fault, as they were written."""
        name, is_typed = self._name, self.history.feed.columns[self._name].is_measured
        cells = tidy_cells(as_text(column_of(data.source, name)[self.rows])).alias("text")
        counts = cells.drop_nulls().to_frame().group_by("text", maintain_order=True).len()
        top = counts.sort("len", descending=True, maintain_order=True).head(NAMED).rows()

        def said(text: str, n: int) -> str:
            is_free = is_typed and self.of.check == "stray" and is_remark(text, n)
            return quotation(quoted(text), REMARK + name if is_free else name)

        texts = [said(*one) for one in top]
        if counts.height > NAMED:
            return f"Those values of {name} include {listed(texts)}"
        return f"There {name} is {listed(texts, 'or')}"

    def _breach(self, against: str) -> Iterator[str]:
        [one] = (c for c in self.history.feed.constraints if key_of(c) == self.tally.key)
        [tally] = tallies_of([one], self.batch.data)
        row = frame_of([Counted(one, tally)], self.batch.data.n_rows, 1).row(0, named=True)
        share = percent(self.of.present)
        yield f"{one.statement(row).removesuffix('.')}. That is {share}, against {against}"
        yield from row[MARKED + "reasons"]
