"""Score every row, and yield the strangest."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools
from offbeat.errors import LimitError, OptionError
from offbeat.kinds.base.miner import ORDINARY, STRIKING, Candidates, Footprint, Listing, Miner
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.outliers.causes import (
    SHARED,
    by_cause,
    combined,
    summarised,
    varied,
    with_constraints,
)
from offbeat.kinds.outliers.finding import Outlier
from offbeat.kinds.shared.interest import saturating
from offbeat.options.option import Options
from offbeat.outliers.fences import FEWEST
from offbeat.outliers.model import checked_method
from offbeat.outliers.scoring import Request, Scores, highest, score_rows
from offbeat.reading.options import columns_named
from offbeat.reading.schema.recognising import overridden
from offbeat.text.messages import Message, Text, joined, per_interface
from offbeat.text.wording import counted

_TELLING_ODDS = 500  # where other values are commoner, one that occurs once is just the tail
_TELLING_EXCESS = 0.5  # of a score over its threshold
_FEW_ROWS, _MANY_FLAGS = 3, 100  # in a finding, and in the table
_MINOR = 0.25  # the share of its interest that a minor finding keeps
_PEERS = pl.col("peers").struct
_IS_CATEGORY = _PEERS["names"].is_not_null() & (_PEERS["form"] != "accounts")


class OutlierMiner(Miner):
    finding = Outlier()
    is_in_scan = True

    @classmethod
    def check(cls, options: Options) -> None:
        checked_method(options["method"], options["by"])
        if options["also_by"] and not options["by"]:
            raise OptionError(Message("{--also-by} adds to {--by}, so give that too."))

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self.n_flagged = self.n_unlisted = 0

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
        frame = self._every_row(views, wanted) if scope.all else self._causes(views)
        scores = views[0]
        self.notes += dict.fromkeys(note for view in views for note in view.notes)
        flagged = f"Flagged {self.n_flagged:,} of {n_rows:,} as outliers; `outliers` says why."
        self.scan_notes += [flagged] * bool(self.n_flagged)
        self.settled |= {
            "by": list(scores.model.by) or None,
            "also_by": also_by or None,
            "time": list(scores.model.time) or None,
            "baseline": None if scope.baseline is None else scope.baseline.name,
            "threshold": scores.model.threshold,
            "flagged": self.n_flagged,
            "top": scope.top,
            "all": scope.all,
            "seed": scope.run.seed,
        }
        yield Candidates(frame, None)

    def _every_row(self, views: Sequence[Scores], wanted: int) -> pl.DataFrame:
        most = wanted if self.scope.top else None
        frames, flagged = zip(*(view.strangest(most) for view in views), strict=True)
        self.n_flagged = len(np.unique(np.concatenate(flagged)))
        return highest(frames)

    def _causes(self, views: Sequence[Scores]) -> pl.DataFrame:
        """Give the first findings, each told by its strangest row."""
        scope = self.scope
        traces = combined([view.traces() for view in views])
        self.n_flagged = traces.height
        is_plain_table = (
            self.data.layout == "table" and not scope.accounts and scope.baseline is None
        )
        if is_plain_table and traces.height > (0 if scope.in_scan else 1):
            traces = with_constraints(traces, scope)
        found = by_cause(traces)
        self._check_size(min(scope.length, found.height))
        listed = varied(found, scope.length)
        self.n_unlisted = found.height - listed.height
        leads = [(one, listed.filter(view=i)["row"].to_numpy() - 1) for i, one in enumerate(views)]
        told = pl.concat(view.described(rows) for view, rows in leads)
        listed = summarised(listed, [view.members(rows) for view, rows in leads if view.model.by])
        return told.join(listed.select("row", *SHARED, _is_plain="is_plain"), "row")

    def _check_size(self, n: int) -> None:
        if n > (most := self.scope.run.max_results):
            template = (
                "There would be {n:,} results, past {--max-results} {most:,}. "
                "Raise it, or ask for fewer with {--top}."
            )
            raise LimitError(Message(template, n=n, most=most))

    def ranking(self) -> list[pl.Expr]:
        in_source_order = self.scope.all and not self.scope.top
        return [*[-pl.col("score")] * (not in_source_order), pl.col("row")]

    def interest(self, frame: pl.DataFrame) -> pl.Expr:
        """A number by how far past the limit it is, and a category by how many rows it defies."""
        if self.data.sort.is_ordered:
            return STRIKING * saturating(pl.col("score") - 1, _TELLING_EXCESS)
        peers, is_plain = _PEERS, pl.col("_is_plain")
        far = saturating(pl.col("score") / self.settled["threshold"] - 1, _TELLING_EXCESS)
        far = pl.when(is_plain).then(ORDINARY + (STRIKING - ORDINARY) * far).otherwise(far)
        counts = peers["y"].list
        odds = counts.sum() / (counts.sum() - counts.max()).clip(1)  # rows, for each unusual one
        # On a timeline of categories, the commonest is lane 0.
        lanes = counts.len() / (counts.len() - counts.count_matches(0)).clip(1)
        odds = pl.when(peers["form"] == "timeline").then(lanes).otherwise(odds)
        many = saturating(odds.fill_null(0), _TELLING_ODDS)
        worth = STRIKING * pl.when(_IS_CATEGORY).then(many).otherwise(far)
        if self.scope.accounts:
            return worth
        # Many rows that are odd only among their peers are more often a kind of row than errors.
        is_common = (peers["form"] == "histogram") & (self.n_flagged > _MANY_FLAGS)
        is_minor = ~is_plain & ((pl.col("stands_for") > _FEW_ROWS) | is_common)
        if not self.data.sort.has_cells:  # one shopper's whim is seldom news
            is_minor = peers["form"] == "categories"
        return worth * pl.when(is_minor).then(_MINOR).otherwise(1)

    def footprints(self, frame: pl.DataFrame) -> list[Footprint]:
        cells = (
            ((row - 1, name), (name, None)) for row, name in frame.select("row", "column").rows()
        )
        return [
            Footprint(frozenset([subject]), frozenset([cell]), frozenset([cell]))
            for cell, subject in cells
        ]

    def outranked(self, ranked: pl.DataFrame) -> Mapping[str, Bools]:
        """A scan keeps one row for each odd value, and for each column in a group of peers."""
        if not self.scope.in_scan or self.data.sort.is_ordered:
            return {}
        peers, column = _PEERS, pl.col("column")
        label = pl.when(peers["form"] != "accounts").then(peers["label"])
        group = pl.coalesce(label, pl.col("reasons").list.first())
        is_one_value = _IS_CATEGORY | (peers["form"] == "histogram")
        value = pl.coalesce(pl.when(is_one_value).then(peers["name"]), "row")
        by_group = pl.struct(column, group) if self.data.sort.has_cells else group
        is_new = by_group.is_first_distinct() & pl.struct(column, value).is_first_distinct()
        return {
            "with the same reason as a stranger row": ~ranked.select(is_new).to_series().to_numpy()
        }

    def closing_notes(self, listing: Listing) -> list[Text]:
        scope, noun, flagged = self.scope, self.data.sort.noun, self.n_flagged
        rows, learnt = counted(self.data.n_rows, noun), self.data
        if scope.baseline is not None:
            learnt = scope.baseline
            rows += f" against the {counted(learnt.n_rows, noun)} of the baseline"
        if flagged:
            n_more = self.n_unlisted + listing.n_more * (not scope.all)
            template = "For the other {n}, use {--top} or {--all=True}."
            more = Message(template, n=counted(n_more, "finding"))
            return [joined([f"Flagged {flagged:,} of {rows}.", more if n_more else ""])]
        if learnt.n_rows < FEWEST:
            return [
                f"Nothing is flagged: it takes at least {FEWEST} {noun}s to tell what is usual."
            ]
        ranking = per_interface(command="--all --top 10", python="`all=True, top=10`")
        hint = Message("{ranking} ranks the least ordinary all the same.", ranking=ranking)
        none = f"Nothing is flagged: of {rows}, none is odder than chance explains."
        return [joined([none, "" if scope.all else hint])]
