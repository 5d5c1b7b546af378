"""Score every row, and yield the strangest."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats
from offbeat.data.sorts import TABLES
from offbeat.errors import LimitError, OptionError
from offbeat.findings.ids import row_ids
from offbeat.kinds.base.features import Features, Footprint, Topic, of_columns, saturating
from offbeat.kinds.base.listing import Candidates, Listing
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.outliers.causes import (
    SHARED,
    by_cause,
    combined,
    summarised,
    varied,
    with_constraints,
)
from offbeat.kinds.outliers.finding import Outlier
from offbeat.kinds.outliers.seen import Seen
from offbeat.options.option import Options
from offbeat.outliers.accounts.model import NO_MONEY
from offbeat.outliers.fences import FEWEST
from offbeat.outliers.model import checked_method
from offbeat.outliers.scoring import Request, Scores, highest, score_rows
from offbeat.reading.options import columns_named
from offbeat.reading.schema.recognising import overridden
from offbeat.text.messages import Detail, Message, Text, joined, per_interface
from offbeat.text.wording import counted

_TELLING_ODDS = 1000  # where other values are commoner, one that occurs once is just the tail
_TELLING_EXCESS = 0.5  # of a score over its threshold
_FEW_ROWS = 3  # more rows that are odd only among their peers are a kind of row, and not errors
_MANY_FLAGS = 100  # and so are any, in a table with more
_MINOR = 0.25  # the share of its effect that such a finding keeps
_CROWD = 40  # rows, at which an effect counts for a half


class OutlierMiner(Miner):
    finding = Outlier()

    @classmethod
    def check(cls, options: Options) -> None:
        checked_method(options["method"], options["by"])
        if options["also_by"] and not options["by"]:
            raise OptionError(Message("{--also-by} adds to {--by}, so give that too."))

    def candidates(self) -> Iterator[Candidates]:
        """Give only as many as are wanted, since each costs its reasons."""
        scope, n_rows, options = self.scope, self.data.n_rows, self.options
        is_every_row = scope.all and not scope.top
        wanted = n_rows if is_every_row else min(scope.length, n_rows)
        if scope.all:
            self._check_size(wanted)
        method, by, time = (options[name] for name in ("method", "by", "time"))
        also_by = columns_named("also_by", options["also_by"], self.data.source_columns)
        learnt = self.data if scope.baseline is None else scope.baseline
        schema = overridden(learnt.schema, options) if learnt.sort.has_cells else None
        requests = [
            Request(method, one, time, scope.all, scope.excluded, schema) for one in (by, *also_by)
        ]
        views = [score_rows(self.data, scope.baseline, one, scope.run) for one in requests]
        seen = Seen.of(scope)
        if scope.all:
            most = wanted + len(seen) if scope.top else None
            frames, flagged = zip(*(one.strangest(most) for one in views), strict=True)
            frame, n_flagged, n_unlisted = (
                highest(frames),
                len(np.unique(np.concatenate(flagged))),
                0,
            )
            frame = frame.with_columns(id=row_ids(self.data, frame["row"].to_numpy() - 1))
            frame, hidden = seen.without(frame)
        else:
            traces = combined([view.traces() for view in views])
            n_flagged = traces.height
            frame, n_unlisted, hidden = self._causes(views, traces, seen)
        model = views[0].model
        parameters = {
            "by": list(model.by) or None,
            "also_by": also_by or None,
            "time": list(model.time) or None,
            "baseline": None if scope.baseline is None else scope.baseline.name,
            "threshold": model.threshold,
            "flagged": n_flagged,
            "top": scope.top,
            "all": scope.all,
            "seed": scope.run.seed,
            **hidden,
        }
        notes = list(dict.fromkeys(note for view in views for note in view.notes))
        notes += seen.notes
        flags = Detail(f"Flagged {n_flagged:,} of {n_rows:,} as outliers; `outliers` says why.")
        scan_notes = [
            *([flags] if n_flagged else []),
            *(one for one in notes if one in (NO_MONEY, *seen.notes)),
        ]
        yield Candidates(frame, n_unlisted, parameters, notes, scan_notes)

    def _causes(
        self, views: Sequence[Scores], traces: pl.DataFrame, seen: Seen
    ) -> tuple[pl.DataFrame, int, dict[str, int]]:
        """Give the first findings, each told by its strangest row.

        Say too how many more there are, and how much was left out as seen before.
        """
        scope, n_flagged = self.scope, traces.height
        is_plain_table = (
            self.data.layout in TABLES and not scope.accounts and scope.baseline is None
        )
        if is_plain_table and traces.height > (0 if scope.in_scan else 1):
            traces = with_constraints(traces, scope)
        traces, hidden = seen.without_traces(traces, views)
        found = by_cause(traces)
        if scope.in_scan and is_plain_table:  # one for each column, and one more among peers
            found = found.filter(pl.struct("column", "is_plain").is_first_distinct())
        self._check_size(min(scope.length, found.height))
        listed = varied(found, scope.length)
        leads = [(one, listed.filter(view=i)["row"].to_numpy() - 1) for i, one in enumerate(views)]
        told = pl.concat(view.described(rows) for view, rows in leads)
        listed = summarised(listed, [view.members(rows) for view, rows in leads if view.model.by])
        listed = listed.with_columns(
            effect=self._effect(listed, views[0].model.threshold, n_flagged)
        )
        told = told.join(
            self._with_ids(listed).select("row", *SHARED, "row_ids", "id", "effect"), "row"
        )
        return told, found.height - listed.height, hidden

    def _with_ids(self, listed: pl.DataFrame) -> pl.DataFrame:
        """A finding has its strangest row's id: of equals the least, whatever their order."""
        rows = pl.concat([listed["rows"], listed["leads"]]).explode(empty_as_null=False).unique()
        ids = pl.element().replace_strict(
            rows, row_ids(self.data, rows.to_numpy() - 1), return_dtype=pl.String
        )
        own, leads = (pl.col(name).list.eval(ids) for name in ("rows", "leads"))
        return listed.with_columns(row_ids=own, id=leads.list.eval(pl.element().min()).list.first())

    def _effect(self, found: pl.DataFrame, threshold: float, n_flagged: int) -> Floats:
        """Say how far past the limit each is. A value that is odd among all rows starts higher."""
        far = saturating(found["score"] / threshold - 1, _TELLING_EXCESS)
        is_plain, sort = found["is_plain"].to_numpy(), self.data.sort
        if self.scope.accounts or sort.is_ordered:
            return (1 + far) / 2
        is_minor = (found["stands_for"].to_numpy() > _FEW_ROWS) | (n_flagged > _MANY_FLAGS)
        if not sort.has_cells:  # one shopper's whim is seldom news
            is_minor = found["sign"].is_null().to_numpy()
        return np.where(is_plain, np.sqrt(far), far * np.where(is_minor, _MINOR, 1))

    def _check_size(self, n: int) -> None:
        if n > (most := self.scope.run.max_results):
            template = (
                "There would be {n:,} results, past {--max-results} {most:,}. "
                "Raise it, or ask for fewer with {--top}."
            )
            raise LimitError(Message(template, n=n, most=most))

    def ranking(self) -> list[pl.Expr]:
        in_source_order = self.scope.all and not self.scope.top
        return [*([] if in_source_order else [-pl.col("score")]), pl.col("row")]

    def features(self, frame: pl.DataFrame) -> Features:
        """The effect of an odd category is how many rows it defies."""
        is_by_odds = frame["odds"].is_not_null().to_numpy() & (not self.data.sort.is_ordered)
        effect = np.where(is_by_odds, saturating(frame["odds"], _TELLING_ODDS), frame["effect"])
        if not self.scope.accounts:  # many such rows are a kind of row, and not errors
            effect = effect * (1 - saturating(frame["stands_for"] - 1, _CROWD))
        return Features(Topic.OUTLIER, effect, of_columns(self.scope, zip(frame["column"])))

    def footprints(self, frame: pl.DataFrame) -> list[Footprint]:
        cells = (
            ((row - 1, name), (name, None)) for row, name in frame.select("row", "column").rows()
        )
        return [
            Footprint(frozenset([subject]), frozenset([cell]), frozenset([cell]))
            for cell, subject in cells
        ]

    def notes(self, listing: Listing) -> list[Text]:
        scope, noun, flagged = self.scope, self.data.sort.noun, listing.found.parameters["flagged"]
        rows, learnt = counted(self.data.n_rows, noun), self.data
        if scope.baseline is not None:
            learnt = scope.baseline
            rows += f" against the {counted(learnt.n_rows, noun)} of the baseline"
        if flagged:
            n_more = (listing.found.n_unbuilt or 0) + listing.n_more * (not scope.all)
            template = "For the other {n}, use {--top} or {--all=True}."
            more = Message(template, n=counted(n_more, "finding"))
            tally = f"Flagged {flagged:,} of {rows}."
            if n_known := listing.found.parameters.get("known_rows"):
                tally += f" Hidden: {counted(n_known, noun)} already known."
            return [joined([tally, more]) if n_more else tally if n_known else Detail(tally)]
        if learnt.n_rows < FEWEST:
            return [
                f"Nothing is flagged: it takes at least {FEWEST} {noun}s to tell what is usual."
            ]
        ranking = per_interface(command="--all --top 10", python="`all=True, top=10`")
        hint = Message("{ranking} ranks the least ordinary all the same.", ranking=ranking)
        none = f"Nothing is flagged: of {rows}, none is odder than chance explains."
        return [joined([none, "" if scope.all else hint])]
