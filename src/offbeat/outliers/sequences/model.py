"""The model of sequences: how odd their traits are, and from where that is worth a flag."""

import math
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.data.events import UNKNOWN
from offbeat.data.items import Items
from offbeat.engine.local import LocalDataset
from offbeat.engine.running import Run
from offbeat.outliers.explaining.peers import MOST_REASONS, Reason
from offbeat.outliers.features import observed
from offbeat.outliers.fences import Fence, alarm_level, fit_fence
from offbeat.outliers.sequences.reasons import SequenceExplainer
from offbeat.outliers.sequences.traits import (
    BOUND,
    FAMILY,
    NOTABLE,
    ODD,
    UNCOMMON,
    Frequencies,
    Sign,
    Tracer,
    chunks_of,
    count_matrix,
    unpreceded,
)
from offbeat.outliers.traces import Trace, frame_of
from offbeat.outliers.verdicts import Verdicts, names_of, trace_of
from offbeat.text.messages import Text

_FAMILIES = int(FAMILY.max()) + 1
_MOST_LONE, _FEW_LONE = 0.05, 10  # values seen once, as a share of the sequences and as a count
_BASELINE_RATE = 0.001  # of a baseline's own sequences may be as odd, in a family, as one flagged
_OWN_RATE = 0.003  # of the sequences may be flagged for a sign, by the tail of their own process
_NEARLY_AS_ODD = 5  # a trait within this factor of the oddest is a reason too
_CLUMP = 1.5  # an odd count is this factor beyond all but the rarest
_SAMPLE = 1 << 21  # events, in which balances and limits are found
_SCALE = 20  # surprise, in nats, that adds 1 to a score


@dataclass(frozen=True, eq=False)
class SequenceModel:
    names: pl.Series  # of the events, commonest first
    labels: pl.Series
    tracer: Tracer
    frequencies: Frequencies
    is_letters: bool
    sizes: Floats  # a sample's lengths and counts, a column each; NaN where an event is absent
    fences: list[Fence]  # of those
    own_limits: Floats  # by sign: the odds from which a sequence stands out among its own
    baseline_limits: Floats  # by family: the surprise past which it stands out from a baseline
    # An odd order is one trait, however many events it skips, so its reason needs its own counts.
    unpreceded: Ints
    has_unknowns: bool
    sampled: bool = False  # it was fitted on only some of the sequences
    threshold: float = 1.0
    notes: tuple[Text, ...] = ()
    by: tuple[str, ...] = ()
    time: tuple[str, ...] = ()

    def score(self, data: LocalDataset, run: Run, *, own: bool = False) -> Verdicts:
        sequences, new = _ranked(data, self.names)
        labels = pl.concat([self.labels, _labels(new, data.items)])
        explainer = SequenceExplainer(
            labels,
            self.tracer,
            self.frequencies,
            self.sizes,
            self.unpreceded,
            self.has_unknowns,
            self.is_letters,
            own,
            self.sampled,
        )
        chunks = list(chunks_of(sequences))
        parts = run.map(
            lambda i: self._judge(sequences.take(chunks[i]), own)[0],
            len(chunks),
            "Scoring sequences",
        )

        def told(rows: Ints, pictures: bool) -> list[list[tuple[Reason, Trace]]]:
            some, found = sequences.take(rows), []
            is_stop = (pl.col("value") == BOUND) & (pl.col("odds") >= ODD)  # it explains much else
            for places in chunks_of(some):
                chunk = some.take(places)
                _, traits, far = self._judge(chunk, own)
                sizes = _sizes(chunk, self.tracer.n_counted, self.is_letters)
                alarms = traits.filter(pl.col("alarms") | is_stop).rows_by_key("owner", named=True)
                for i, j in enumerate(far.argmax(axis=1).tolist()):
                    reasons = explainer.told(chunk[i], alarms[i])
                    if far[i, j] > 1:
                        reasons.append(explainer.size(j, sizes[i, j], pictures))
                    found.append(reasons[:MOST_REASONS])
            return found

        def explain(rows: Ints, pictures: bool) -> list[list[Reason]]:
            return [[reason for reason, _ in some] for some in told(rows, pictures)]

        def trace(rows: Ints) -> pl.DataFrame:
            return frame_of([trace_of(some) for some in told(rows, False)])

        return Verdicts(np.concatenate(parts), self.threshold, explain, trace, names_of(data))

    def _judge(self, sequences: Ragged, own: bool) -> tuple[Floats, pl.DataFrame, Floats]:
        """Give the scores, the notable traits and which raise `alarms`, and sizes' strengths."""
        traits, n = _notable(self.tracer, self.frequencies, sequences, own), len(sequences)
        sign, owner, odds = (traits[name].to_numpy() for name in ("sign", "owner", "odds"))
        if own:
            alarms = odds >= self.own_limits[sign]
        else:
            alarms = (_by_family(traits, n) > self.baseline_limits + 1e-9)[owner, FAMILY[sign]]
            oddest = traits.select(pl.col("odds").max().over("owner", "family"))
            alarms &= odds * _NEARLY_AS_ODD >= oddest.to_series().to_numpy()
        # Threads that interleave make new steps all the time, so those count by the odds against.
        news = (odds / min(self.frequencies.n, NOTABLE)).clip(max=1) ** 2
        each = np.log(odds / NOTABLE).clip(0) + news * traits["is_new"].to_numpy()
        cells = owner.astype(int) * len(Sign) + sign
        # One event out of place puts all that need it out of order, and is still one fault.
        each /= np.where(sign == Sign.ORDER, np.bincount(cells)[cells], 1)
        by_sign = np.bincount(cells, each, n * len(Sign)).reshape(n, len(Sign))
        sizes = _sizes(sequences, self.tracer.n_counted, self.is_letters)
        strengths = np.column_stack(
            [one.strength(sizes[:, j]) for j, one in enumerate(self.fences)]
        )
        far = strengths.max(axis=1)
        # A sign that often misleads here counts for less.
        weights = (math.log(ODD) / np.log(self.own_limits.clip(max=self.frequencies.n + ODD))) ** 3
        surprise = (np.sqrt(by_sign) @ weights + far.clip(max=3)) ** 2
        is_flagged = (np.bincount(owner, alarms, len(sequences)) > 0) | (far > 1)
        scores = np.where(
            is_flagged, 1 + np.log1p(surprise / _SCALE), surprise / (surprise + _SCALE)
        )
        return scores, traits.with_columns(alarms=alarms), strengths


def fit_sequences(data: LocalDataset, run: Run, *, ranked: bool) -> SequenceModel:
    """Among a few sequences no trait can raise a flag, so they are traced only to be `ranked`."""
    assert data.alphabet is not None
    counts = np.bincount(
        data.alphabet.events_of(data.items), data.item_counts, data.alphabet.end + 2
    )
    names = data.alphabet.names.gather(np.argsort(-counts[:-2], kind="stable"))
    sequences, n, labels = _ranked(data, names)[0], data.n_rows, _labels(names, data.items)
    drawn = np.random.default_rng(run.seed).permutation(n)
    sample = sequences.take(
        drawn[: max((sequences.lengths[drawn] + 10).cumsum().searchsorted(_SAMPLE), 50)]
    )
    tracer, is_letters = Tracer.of(sample, len(names)), data.alphabet.column is not None
    chunks = chunks_of(sequences) if n >= NOTABLE or ranked else [np.arange(0)]
    skipping = [np.arange(0)]

    def traits(rows: Ints) -> pl.DataFrame:
        found = tracer.traits(sequences.take(rows))
        owners = found.filter(pl.col("value") >= 0, sign=Sign.ORDER)["owner"]
        skipping.append(rows[owners.unique().to_numpy()])
        return found

    frequencies = Frequencies.of(map(traits, chunks), n)
    sizes = _sizes(sample, tracer.n_counted, is_letters)
    level = alarm_level(n, sizes.shape[1])
    fences = [
        _fence(np.sort(observed(own)), level, is_count=not (is_letters and j))
        if is_letters or j - 1 not in tracer.settled
        else Fence()
        for j, own in enumerate(sizes.T)
    ]
    notable = (
        (_notable(tracer, frequencies, sample.take(one), True), len(one))
        for one in chunks_of(sample)
    )
    ordered = np.sort(np.concatenate([_by_family(*one) for one in notable]), axis=0)
    spared = max(int(_BASELINE_RATE * len(sample)), int(_BASELINE_RATE * len(sample) >= 0.5))
    limits = ordered[-1 - spared] if n >= NOTABLE else np.full(_FAMILIES, np.inf)
    return SequenceModel(
        names,
        labels,
        tracer,
        frequencies,
        is_letters,
        sizes,
        fences,
        _own_limits(tracer, frequencies),
        limits,
        unpreceded(sequences.take(np.concatenate(skipping)), tracer.n_counted),
        bool((sequences.values < 0).any()),
    )


def _ranked(data: LocalDataset, names: pl.Series) -> tuple[Ragged, pl.Series]:
    """Number the events by their places among `names`, and new ones after those. Give the new."""
    assert data.alphabet is not None
    places = data.alphabet.names.cast(pl.Enum(names), strict=False).to_physical()
    ranks = np.append(places.cast(pl.Int32).fill_null(0).to_numpy(), np.int32(UNKNOWN))
    new = places.is_null().arg_true()
    ranks[new.to_numpy()] = len(names) + np.arange(len(new))
    return data.sequences.with_values(ranks[data.sequences.values]), data.alphabet.names[new]


def _fence(ordered: Floats, level: float, *, is_count: bool) -> Fence:
    """Counts in a log come in clumps, as loops and retries make them, and a clump is no outlier."""
    fence = fit_fence(ordered, level)
    if not (is_count and len(ordered)):
        return fence
    low, high = np.quantile(ordered, [1 / ODD, 1 - 1 / ODD])
    return replace(fence, low=min(fence.low, low / _CLUMP), high=max(fence.high, high * _CLUMP))


def _own_limits(tracer: Tracer, frequencies: Frequencies) -> Floats:
    """Where many values are near misses, a process has rare ones by nature, and the limit rises.

    Their shares are taken to spread evenly on a logarithmic scale. So λ values in each e-fold put
    λ / L of the sequences past odds of L.
    """
    every = frequencies.judged(frequencies.values.select("sign", "context", "value"), own=True)
    near = every.filter((pl.col("total") / pl.col("count")).is_between(UNCOMMON, ODD, "none"))
    weights = np.bincount(near["sign"], near["total"] / max(frequencies.n, 1), len(Sign)).astype(
        float
    )
    weights += tracer.near_misses
    density = (weights - 2).clip(0) / math.log(ODD / UNCOMMON)  # a few show nothing
    # Where many sequences have a value of their own, as a request's number is, none stands out.
    lone = np.bincount(
        every.filter("is_new", pl.col("odds") > NOTABLE)["sign"], minlength=len(Sign)
    )
    is_open = lone > max(_MOST_LONE * frequencies.n, _FEW_LONE)
    return np.where(is_open, np.inf, np.maximum(density / _OWN_RATE, ODD))


def _notable(tracer: Tracer, seen: Frequencies, sequences: Ragged, own: bool) -> pl.DataFrame:
    judged = sequences if seen.values.height else sequences.take(np.arange(0))
    traits = seen.notable(tracer.traits(judged), own=own)
    return traits.with_columns(family=FAMILY[traits["sign"].to_numpy()])


def _by_family(traits: pl.DataFrame, n: int) -> Floats:
    """Give each sequence's surprise: that of its oddest trait, raised by how many are new.

    A sum would make much of one rare episode, in which several rare events always come together.
    """
    surprise = (pl.col("odds").max() / NOTABLE).log().clip(0) + pl.col("is_new").sum().log1p()
    found = traits.group_by("owner", "family").agg(surprise)
    matrix = np.zeros((n, _FAMILIES))
    matrix[found["owner"], found["family"]] = found["odds"]
    return matrix


def _sizes(sequences: Ragged, n_counted: int, is_letters: bool) -> Floats:
    """Give each one's length, then each common event's count or, of letters, its percentage."""
    counts = count_matrix(sequences, n_counted).astype(float)
    if is_letters:
        counts = (100 * counts / counts.sum(axis=1, keepdims=True).clip(1)).round(1)
    return np.column_stack([sequences.lengths, np.where(counts > 0, counts, np.nan)])


def _labels(names: pl.Series, items: Items) -> pl.Series:
    return names.replace(items.names, items.labels).alias("")
