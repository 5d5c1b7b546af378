"""The model of an alignment: a sequence is odd if it has many changes that no other has."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.letters import as_matrix, profile_of, usual_length
from offbeat.engine.local import LocalDataset
from offbeat.engine.running import Run
from offbeat.errors import InputError
from offbeat.outliers.chunks import in_chunks
from offbeat.outliers.explaining.peers import Peers, Reason, peer_noun
from offbeat.outliers.features import Feature
from offbeat.outliers.fences import ALPHA, FEWEST
from offbeat.outliers.traces import Trace, frame_of
from offbeat.outliers.verdicts import Verdicts, names_of
from offbeat.reading.records import column_of
from offbeat.text.messages import Text
from offbeat.text.quoting import quotation
from offbeat.text.wording import counted

_CELLS = 1 << 22  # letters at a time
_LISTED = 30  # changes in a reason
_FEWEST_OTHERS = 3  # must be known at a position, for a change to be anybody's own
# Of the negative binomial law. Branches of a tree differ in length, and not by luck alone.
_SHAPE = 2
_CHANGES = Feature("the number of changes of its own", "number")


@dataclass(frozen=True, eq=False)
class AlignmentModel:
    column: str
    letters: str
    profile: Ints  # how many distinct sequences have each letter at each position
    counts: Floats  # of those sequences' own changes
    limit: float  # the most that is ordinary
    sampled: bool = False  # it was fitted on only some of the sequences
    threshold: float = 1.0
    notes: tuple[Text, ...] = ()
    by: tuple[str, ...] = ()
    time: tuple[str, ...] = ()

    def score(self, data: LocalDataset, run: Run, *, own: bool = False) -> Verdicts:
        strings, width = column_of(data.table, self.column), self.profile.shape[1]
        if (strings.str.len_bytes() != width).any() and usual_length(strings) != width:
            raise InputError(
                f"The baseline has {width:,} positions. Align the new sequences to it."
            )
        counts = self.tally(strings, run, own=own)
        label = f"the {counted(len(self.counts), peer_noun('sequence', own, self.sampled))}"
        peers = Peers(_CHANGES, self.counts, label)

        def reason(row: int, picture: bool) -> Reason:
            matrix = as_matrix(strings[row : row + 1], self.letters, width)
            places = np.flatnonzero(self._are_own(matrix, own)[0])
            usual = self.profile[:, places].argmax(axis=0)
            changes = [
                f"{self.letters[before]}{place + 1}{self.letters[matrix[0, place]]}"
                for before, place in zip(usual[:_LISTED], places, strict=False)
            ]
            more = f" and {len(places) - _LISTED:,} more" if len(places) > _LISTED else ""
            n_copies = int((strings == strings[row]).sum()) - 1
            copies = ", but for identical ones" if own and n_copies else ""
            ends = " to ".join(dict.fromkeys(f"{end:,.0f}" for end in peers.ends))
            other = ("other " if own else "") + peer_noun("sequence", own, self.sampled)
            text = (
                f"it has {counted(len(places), 'change')} that no {other} "
                f"has{copies}; among {label} that number is usually {ends}. "
                f"They are {quotation(', '.join(changes), self.column)}{more}"
            )
            return replace(peers.reason(len(places), picture, self.column), text=text)

        def explain(rows: Ints, pictures: bool) -> list[list[Reason]]:
            return [[reason(row, pictures)] for row in rows.tolist()]

        def trace(rows: Ints) -> pl.DataFrame:
            keys = strings.gather(rows).hash().cast(pl.String)
            return frame_of([Trace(key, "those changes", is_plain=True) for key in keys])

        return Verdicts(counts / self.limit, self.threshold, explain, trace, names_of(data))

    def tally(self, strings: pl.Series, run: Run, *, own: bool) -> Floats:
        width = self.profile.shape[1]

        def count(rows: slice) -> Ints:
            matrix = as_matrix(strings[rows], self.letters, width)
            return np.asarray(self._are_own(matrix, own).sum(axis=1))

        parts = in_chunks(
            count, len(strings), _CELLS // max(width, 1) + 1, run, "Scoring sequences"
        )
        return np.concatenate([np.empty(0), *parts])

    def _are_own(self, matrix: Ints, own: bool) -> Ints:
        holders = self.profile[matrix, np.arange(matrix.shape[1])]
        is_compared = self.profile.sum(axis=0) - own >= _FEWEST_OTHERS
        return np.asarray((matrix >= 0) & (holders <= own) & is_compared)


def fit_alignment(data: LocalDataset, run: Run) -> AlignmentModel:
    from scipy.stats import nbinom

    assert data.alphabet is not None
    column, letters = str(data.alphabet.column), data.alphabet.letters
    strings = column_of(data.table, column)
    profile = profile_of(strings.unique(), letters, usual_length(strings))
    model = AlignmentModel(column, letters, profile, np.empty(0), np.inf)
    counts = model.tally(strings, run, own=True)
    if len(counts) < FEWEST:
        return replace(model, counts=counts)
    mean = max(counts.clip(max=np.quantile(counts, 0.8)).mean(), 0.5)  # which outliers cannot pull
    limit = nbinom.isf(ALPHA / len(counts), _SHAPE, _SHAPE / (_SHAPE + mean)) + 0.5
    return replace(model, counts=counts, limit=float(limit))
