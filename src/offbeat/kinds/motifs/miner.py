"""Find the runs that occur far more or far less often than their parts predict."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged, looked_up
from offbeat.engine.minable import Minable
from offbeat.engine.runs import Level, keys_of
from offbeat.engine.search import too_many
from offbeat.errors import OptionError
from offbeat.kinds.base.features import Features, Footprint, Topic, saturating
from offbeat.kinds.base.listing import Candidates, Filter, Folding, Listing
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.motifs.finding import Motif, inner_tables, reverse_complements
from offbeat.kinds.motifs.folding import Word, leaders_of
from offbeat.kinds.motifs.search import Joins, joins_of
from offbeat.kinds.motifs.tables import log_odds_ratio
from offbeat.kinds.shared.runs import RunMiner, alphabet_of, copies_in
from offbeat.options.option import Options
from offbeat.stats.significance import SLIGHT
from offbeat.text.messages import Message, Text

_LONGEST, _LIMIT = 8, 64  # events in a run: by default, and at most
_FEWEST = 5  # times that a run must occur, or be expected, to be tested
_JUDGED = 5_000  # of each length, the strongest. A log can have millions that are significant
_AVOIDED = 0.85  # of the expected count, at most
_TELLING_SCORE = 1.2  # bits
_NAMING = ("target", "exclude")
_ADVICE = Message("Lower {--max-length}.")


class MotifMiner(RunMiner):
    finding: ClassVar[Motif] = Motif()
    rankings: ClassVar = {"score": True, "count": True, "z": True, "expected": True}

    @classmethod
    def check(cls, options: Options) -> None:
        if options["length"] and options["max_length"]:
            raise OptionError(Message("Give {--length} or {--max-length}, not both."))
        if not 2 <= (options["length"] or options["max_length"] or _LONGEST) <= _LIMIT:
            raise OptionError(f"A motif has from 2 to {_LIMIT} events.")

    @classmethod
    def scope_of(cls, data: Minable, options: Options, baseline: Minable | None = None) -> Scope:
        """In strings of letters, a word may be a target, or be excluded."""
        others = {key: [w for w in options[key] or () if not _is_word(w, data)] for key in _NAMING}
        return replace(Scope.of(data, {**options, **others}), options=options)

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self.shortest: int = self.options["length"] or 2
        self.longest: int = self.options["length"] or self.options["max_length"] or _LONGEST
        self._other_strand(np.zeros((0, 2), np.int32))  # other events are refused before a search
        self.wanted, self.unwanted = (
            [word.upper() for word in self.options.get(key) or () if _is_word(word, self.data)]
            for key in _NAMING
        )

    def candidates(self) -> Iterator[Candidates]:
        scope, least = self.scope, 1 if self.scope.all else _FEWEST
        found: list[Ints] = [np.zeros((0, 2), np.int32)]
        n_left, n_tests = 0, np.ones(self.longest + 1)  # by length
        for joins, level in joins_of(self.data, self.longest, least, ~self.is_excluded, scope.run):
            if joins.length < self.shortest:
                continue
            n_tests[joins.length] = max(len(joins), 1)
            if scope.all and sum(map(len, found)) + len(joins) > scope.run.max_results:
                raise too_many("motifs", _ADVICE, scope.run)
            runs = joins.events(*joins.pairs(0)) if scope.all else self._screened(joins, level)
            runs = runs[self._are_wanted(runs)]
            n_left += 0 if scope.all else len(runs[_JUDGED:])
            found.append(self._one_strand(runs if scope.all else runs[:_JUDGED]))
        frame = pl.concat(map(self.as_items, found)).to_frame("run")
        frame = frame.with_columns(both_strands=self.options["both_strands"])
        frame, notes = self.finding.recount(self.data, frame, scope.run), []
        if not scope.all and (copies := copies_in(self.data, scope.run)) >= 2:
            notes.append(
                f"The sequences are related, so tests count {copies:.0f} copies of a run as one."
            )
        if n_left:
            notes.append(f"Only the strongest {_JUDGED:,} of each length were tested.")
        yield Candidates(
            frame if scope.all else self._tested(frame, n_tests),
            parameters={"max_length": self.longest},
            notes=notes,
            why_none=self._why_none(),
            lists_weak=False,
        )

    def _screened(self, joins: Joins, level: Level) -> Ints:
        """Give the runs that may be significant and not slight, the strongest first."""
        prefix, suffix = joins.pairs(_FEWEST / (1 + self.options["both_strands"]))
        keys = np.append(keys_of(level.prefix, level.last), np.iinfo(np.int64).max)
        wanted = keys_of(prefix, joins.parts.events[suffix, -1])
        places = keys.searchsorted(wanted)
        count = np.append(level.count, 0)[places] * (keys[places] == wanted)
        is_rare, seen = count < _FEWEST, joins.seen
        prefix, suffix, count = (
            np.concatenate([rare[is_rare], common])
            for rare, common in ((prefix, seen.prefix), (suffix, seen.suffix), (count, seen.count))
        )
        tables = joins.tables(prefix, suffix, count)
        # For Fisher's test z² is never far below −log p. Of two strands, one has half of it.
        needed = math.log(max(len(joins), 1) / self.scope.alpha) / 2
        needed *= copies_in(self.data, self.scope.run)
        effect, z = abs(log_odds_ratio(tables.cells)), abs(tables.z)
        likely = np.flatnonzero((z**2 >= needed) & (effect >= SLIGHT / 2))
        likely = likely[np.argsort(-effect[likely] * (1 - 2 / z[likely]), kind="stable")]
        return joins.events(prefix[likely], suffix[likely])

    def _are_wanted(self, runs: Ints) -> Bools:
        """Mark those with an event or a word that is a target, and with no excluded word."""
        is_aimed_at = self.is_target[runs].any(axis=1) | self._have_any(runs, self.wanted)
        return np.asarray(is_aimed_at & ~self._have_any(runs, self.unwanted))

    def _have_any(self, runs: Ints, words: list[str]) -> Bools:
        marked = np.zeros(len(runs), bool)
        for strand in (runs, *self._other_strand(runs)) if words else ():
            spellings = looked_up(
                pl.lit(Ragged.from_matrix(strand).to_series()), self.alphabet.names
            )
            marked |= (
                pl.select(spellings.list.join("").str.contains_any(words)).to_series().to_numpy()
            )
        return marked

    def _other_strand(self, runs: Ints) -> list[Ints]:
        if not self.options["both_strands"]:
            return []
        return [reverse_complements(Ragged.from_matrix(runs), self.data).values.reshape(runs.shape)]

    def _one_strand(self, runs: Ints) -> Ints:
        """Of a run and its reverse complement, keep the one that is first in the alphabet."""
        if not self.options["both_strands"]:
            return runs
        [other] = self._other_strand(runs)
        at = np.arange(len(runs)), (runs != other).argmax(axis=1)
        is_first = (runs[at] <= other[at]) | (other >= self.alphabet.end).any(axis=1)
        return np.unique(np.where(is_first[:, None], runs, other), axis=0)

    def _tested(self, frame: pl.DataFrame, by_length: Floats) -> pl.DataFrame:
        """Each length has an equal part of α. Half of it is for the significant runs' extensions.

        A test takes the counts of all shorter runs as given, so it is fair to choose by those.
        """
        log_p = self.finding.log_p(self.data, frame, self.scope.run)
        lengths, layers = frame["run"].list.len().to_numpy(), self.longest - self.shortest + 1
        n_tests = by_length[lengths] * np.where(lengths > self.shortest, 2 * layers, layers)
        strands = self._spellings(frame)
        found: set[Word] = set()
        for length in range(self.shortest, self.longest + 1):
            own = np.flatnonzero(lengths == length).tolist()
            extensions = [
                i for i in own if not found.isdisjoint((strands[i][0][1:], strands[i][0][:-1]))
            ]
            fewer = 2 * layers * 2 * len(self.alphabet) * len(found)
            n_tests[extensions] = n_tests[extensions].clip(max=fewer)
            passes = log_p <= np.log(self.scope.alpha / n_tests)
            found = {word for i in own if passes[i] for word in strands[i]}
        return frame.with_columns(log_p=log_p, log_tests=np.log(n_tests))

    def _spellings(self, frame: pl.DataFrame) -> list[list[Word]]:
        each = (one.to_series().to_list() for one in self.finding.runs(frame, self.data))
        return [list(dict.fromkeys(map(tuple, own))) for own in zip(*each, strict=True)]

    def ranking(self) -> list[pl.Expr]:
        departure = ((pl.col("count") + 0.5) / (pl.col("expected") + 0.5)).log().abs()
        return [-pl.col("score").round(9), -departure.round(9), pl.col("run")]

    def filters(self) -> list[Filter]:
        return [Filter("too slight to matter", self._is_slight, "ranked")]

    def _is_slight(self, ranked: pl.DataFrame) -> Bools:
        """A run that is nearly always there is not avoided, however much commoner others are."""
        ratio = (ranked["count"] / ranked["expected"]).to_numpy()
        is_slight = abs(np.log(ranked["odds_ratio"].to_numpy())) < SLIGHT
        return np.asarray(is_slight | ((ratio < 1) & (ratio > _AVOIDED)))

    def folding(self) -> Folding:
        return Folding(refined=self._folded)

    def _folded(self, listing: Listing, known: list[pl.DataFrame]) -> Listing:
        """Fold. A motif takes the place and the score of the best that it stands for."""
        frame = listing.frame
        leader_of = leaders_of(self._spellings(frame), inner_tables(frame).cells)
        leaders, first, sizes = np.unique(leader_of, return_index=True, return_counts=True)
        kept = frame[leaders].with_columns(score=frame["score"][first], stands_for=sizes)
        kept = kept[np.argsort(first)]
        folded = {"that a stronger motif accounts for": frame.height - kept.height}
        return replace(listing, frame=kept, folded=folded)

    def features(self, frame: pl.DataFrame) -> Features:
        effect = saturating(frame["score"], _TELLING_SCORE)
        if self.alphabet.column or self.alphabet.complements is not None:
            return Features(Topic.AFFINITY, effect)
        # That one event follows another is the process itself.
        return Features(
            Topic.AFFINITY, effect * (frame["run"].list.len() > 2).to_numpy(), closeness=1
        )

    def footprints(self, frame: pl.DataFrame) -> list[Footprint]:
        runs = (frozenset([("run", *run)]) for run in frame["run"].to_list())
        return [Footprint(frozenset([str(run)]), run, run) for run in runs]

    def notes(self, listing: Listing) -> list[Text]:
        runs = [] if self.scope.all else listing.frame["run"].to_list()
        longest = [run for run in runs if len(run) == self.longest > 2]
        firsts = {tuple(run[:-1]) for run in longest if len(set(run)) > 1}
        overlap = any(tuple(run[1:]) in firsts for run in longest)
        note = Message("Some overlap, and may be pieces of a longer run ({--max-length}).")
        return [*([note] if overlap else []), *listing.notes()]

    def _why_none(self) -> Text:
        low, high = self.shortest, self.longest
        lengths = f"{low} to {high}" if low < high else high
        if self.scope.all:
            return f"No run of {lengths} events can be made of what occurs."
        aimed = " with the {--target}" if self.scope.is_aimed else ""
        return Message(
            f"No run of {lengths} events{aimed} is significantly rarer or commoner than its parts "
            "predict. {--all=True} gives every run's count."
        )


def _is_word(text: str, data: Minable) -> bool:
    alphabet = alphabet_of(data)
    return alphabet.column is not None and set(text.upper()) <= set(alphabet.letters)
