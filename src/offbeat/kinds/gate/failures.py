"""Say how a batch departs from its history, and find the rows that show it."""

import calendar
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from offbeat.constraints.counting import Counted, tallies_of
from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import DAY
from offbeat.data.notation import show_date, show_figure, show_number, show_time
from offbeat.data.periods import dates
from offbeat.engine.local import LocalDataset
from offbeat.findings.free_text import is_remark
from offbeat.kinds.constraints.finding import frame_of
from offbeat.kinds.gate.checks import CHECKS
from offbeat.kinds.gate.columns import numbers_of_dates
from offbeat.kinds.gate.counting import Batches, Tally
from offbeat.kinds.gate.departures import Departure
from offbeat.kinds.gate.feed import as_categories
from offbeat.kinds.gate.history import History
from offbeat.kinds.gate.tallies import key_of
from offbeat.reading.records import column_of
from offbeat.reading.text import as_text
from offbeat.text.quoting import MARKED, REMARK, quotation
from offbeat.text.wording import CutShort, counted, listed, percent, quoted, roughly

NO_ROWS = np.empty(0, np.int64)
_DRAWN = 60  # batches in a picture
_NAMED = 3  # values or columns in a sentence
_LATE = (31 * DAY, 100 * DAY)  # the least and the most that a batch may come after the history


@dataclass(frozen=True, eq=False)
class Failure:
    check: str
    form: str
    columns: tuple[str, ...]
    sentences: tuple[str, ...]  # the first tells it, and any others give examples
    rows: Ints = field(default_factory=lambda: NO_ROWS)
    usual: float | None = None
    present: float | None = None
    scale: str = "count"  # of those two, and of the figures
    figures: Floats = field(default_factory=lambda: np.empty(0))  # of the last batches
    excess: float = np.inf
    also: tuple[str, ...] = ()  # the other columns in which its cause shows


def names_of(names: Sequence[str]) -> str:
    more = len(names) - _NAMED
    return listed([*names[:_NAMED], f"{more:,} more"] if more > 1 else names)


def of_shape(data: LocalDataset, history: History) -> Iterator[Failure]:
    """Give what is wrong with the batch's columns, or with the file as a whole."""
    before, feed = list(history.feed.columns), history.feed
    after = [name for name in data.source.columns if not feed.ignores(name)]
    gone, new = [n for n in before if n not in after], [n for n in after if n not in before]
    figures = {"usual": len(before), "present": len(after)}
    if len(gone) == len(before):  # its heading may then be a row, which is not to be quoted
        said = f"The batch has none of the usual columns, such as {names_of(before)}"
    elif gone and new:
        said = f"The batch lacks {_the_columns(gone)}, and has {names_of(new)} instead"
    elif gone:
        said = f"The batch lacks {_the_columns(gone)}"
    else:
        said = f"The batch has {_the_columns(new)}, which the history lacks" if new else ""
    if said:
        columns = (*gone, *(new if len(gone) < len(before) else ()))
        yield Failure("columns", "columns", columns, (said,), **figures)  # type: ignore[arg-type]
    if any(isinstance(note, CutShort) for note in data.reading_notes):
        said = "The last line has too few cells, so the file was cut short"
        yield Failure("cut short", "volume", (), (said,), np.array([data.n_rows - 1]))


def _the_columns(names: Sequence[str]) -> str:
    return f"the column{'s' if names[1:] else ''} {names_of(names)}"


def of_emptiness(history: History) -> Failure:
    sizes = history.sizes[-_DRAWN:]
    usual = float(np.median(known)) if len(known := sizes[sizes > 0]) else None
    said = "The batch has no rows" + (f", against a usual {roughly(usual)}" if usual else "")
    return Failure("rows", "volume", (), (said,), NO_ROWS, usual, 0, figures=np.append(sizes, 0))


def of_dating(history: History) -> Iterator[Failure]:
    """Judge the last batch's own date. It may follow a gap, as a batch that fails is not added."""
    if not (history.period and np.isfinite(history.moments[-2:]).all()):
        return
    gap, earlier = history.last_gap, np.diff(history.ordinals[:-1])
    # Nothing can be foretold much further ahead than the history goes back.
    reach = np.clip(np.ptp(history.ordinals[:-1]) * history.length, *_LATE) / history.length
    longest = max(2 * earlier.max(initial=1), 3)
    is_to_come = history.moments[-1] > time.time() + history.length + DAY
    then, now = history.labels[-2:]
    if gap > (longest if is_to_come else max(longest, reach)):
        said = f"The batch is of {now}, {counted(gap, history.period)} after the last, of {then}"
    elif history.dated_by == "name" and gap < earlier.min(initial=1):
        said = f"The batch's name dates it {now}, and the history goes up to {then}"
    else:
        return
    timeline = history.feed.timeline if history.dated_by == "rows" else None
    columns = timeline.columns if timeline else ()
    yield Failure("dating", "freshness", columns, (said,), usual=1, present=gap)


@dataclass(frozen=True, eq=False)
class Words:
    """Makes a failure of one departure."""

    of: Departure
    tally: Tally
    batch: Batches
    history: History  # with the batch as its last
    latest: float  # the history's last time before it

    def failure(self) -> Failure:
        check, sums = CHECKS[self.of.check], self.history.sums[self.of.series, :2, -_DRAWN:]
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
        return f" for {places.get(self.of.cycle, f'such a {period}'.replace('a h', 'an h'))}"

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
        cells = as_text(column_of(data.source, name)[self.rows]).str.strip_chars().alias("text")
        counts = cells.drop_nulls().to_frame().group_by("text", maintain_order=True).len()
        top = counts.sort("len", descending=True, maintain_order=True).head(_NAMED).rows()

        def said(text: str, n: int) -> str:
            is_free = is_typed and self.of.check == "stray" and is_remark(text, n)
            return quotation(quoted(text), REMARK + name if is_free else name)

        texts = listed([said(*one) for one in top] or ["nothing"])
        return (
            f"They include {texts}"
            if counts.height > _NAMED
            else f"It is {listed([said(*one) for one in top], 'or')} there"
        )

    def _breach(self, against: str) -> Iterator[str]:
        [one] = (c for c in self.history.feed.constraints if key_of(c) == self.tally.key)
        [tally] = tallies_of([one], self.batch.data)
        row = frame_of([Counted(one, tally)], self.batch.data.n_rows, 1).row(0, named=True)
        share = percent(self.of.present)
        yield f"{one.statement(row).removesuffix('.')}. That is {share}, against {against}"
        yield from row[MARKED + "reasons"]
