"""The model of baskets: their size, the rarity of their items, and the pairs of these."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.data.hashing import hash_lists
from offbeat.data.schema import Column, Schema
from offbeat.engine.local import LocalDataset
from offbeat.engine.running import Run
from offbeat.outliers.baskets.pairs import CHUNK, PairRules, incidence
from offbeat.outliers.baskets.reasons import SIGNS, SIZE, BasketExplainer
from offbeat.outliers.baskets.vocabulary import FittedItems
from offbeat.outliers.chunks import in_chunks, sample_by_hash
from offbeat.outliers.detectors.checks import squashed
from offbeat.outliers.explaining.peers import MOST_REASONS, Reason, peer_noun
from offbeat.outliers.features import observed
from offbeat.outliers.fences import Fence, alarm_level, fit_fence
from offbeat.outliers.tables import BY_NEIGHBOURS, TableModel, fit_table
from offbeat.outliers.traces import Trace, frame_of
from offbeat.outliers.verdicts import Verdicts, names_of, trace_of
from offbeat.text.messages import Text

# The shares of information, rarity and surprise in the ranking. Odd items tend to come together,
# so the surprise of pairs must not outweigh them.
_SHARES = (0.8, 0.1, 0.1)
_RARE = 5  # a rare item is in so many times fewer baskets than a usual one, at least
_AXES = 30  # the commonest items, which distances are measured over; in more, all are far apart


@dataclass(frozen=True, eq=False)
class BasketModel:
    vocabulary: FittedItems
    sizes: Floats  # of the baskets it was fitted on
    minds_news: bool  # whether it flags what no such basket has shown
    size: Fence
    rarity: Fence  # of minus the logarithm of popularity
    pairs: PairRules
    centres: Floats
    weights: Floats  # of information, rarity and surprise, in ranking baskets short of a flag
    sampled: bool = False  # it was fitted on only some of the baskets
    threshold: float = 1.0
    notes: tuple[Text, ...] = ()
    by: tuple[str, ...] = ()
    time: tuple[str, ...] = ()

    def score(self, data: LocalDataset, run: Run, *, own: bool = False) -> Verdicts:
        baskets = self.vocabulary.baskets(data)
        explainer = BasketExplainer(
            self.vocabulary, self.pairs, self.sizes, data, peer_noun("basket", own, self.sampled)
        )

        def score(rows: slice) -> Floats:
            some = baskets.take(np.arange(*rows.indices(len(baskets))))
            strengths, traits = self.judge(some, own)
            vote = np.nan_to_num((traits - self.centres) * self.weights).sum(axis=1)
            strength = strengths.max(axis=1)
            return np.where(strength > 1, strength, squashed(vote))

        def told(rows: Ints, pictures: bool) -> list[list[tuple[Reason, Trace]]]:
            return [
                [
                    explainer.told(SIGNS[j], row, baskets[row], pictures)
                    for j in np.argsort(-strengths, kind="stable")[:MOST_REASONS].tolist()
                    if strengths[j] > 1
                ]
                for row, strengths in zip(
                    rows.tolist(), self.judge(baskets.take(rows), own)[0], strict=True
                )
            ]

        def explain(rows: Ints, pictures: bool) -> list[list[Reason]]:
            return [[reason for reason, _ in some] for some in told(rows, pictures)]

        def trace(rows: Ints) -> pl.DataFrame:
            parts = in_chunks(
                lambda part: told(rows[part], False), len(rows), CHUNK, run, "Finding reasons"
            )
            return frame_of([trace_of(some) for part in parts for some in part])

        scores = in_chunks(score, len(baskets), CHUNK, run, "Scoring baskets")
        every = np.concatenate([np.empty(0), *scores])
        return Verdicts(every, self.threshold, explain, trace, names_of(data))

    def judge(self, baskets: Ragged, own: bool = True) -> tuple[Floats, Floats]:
        """Give each basket's strengths, in the order of SIGNS, and three traits that rank it."""
        sizes, popularity = self.vocabulary.measures(baskets).T
        broken, surprise = self.pairs.judge(baskets)
        rarity = -np.log(popularity)
        strengths = [self.size.strength(sizes), self.rarity.strength(rarity), broken]
        news = self.vocabulary.news(baskets) * (self.minds_news and not own)
        traits = [self.vocabulary.information(baskets), rarity, surprise]
        return np.column_stack([*strengths, news]), np.column_stack(traits)


@dataclass(frozen=True, eq=False)
class BasketPoints:
    """Baskets as rows of a table, for the methods that need distances."""

    vocabulary: FittedItems
    model: TableModel
    notes: tuple[Text, ...] = ()
    by: tuple[str, ...] = ()
    time: tuple[str, ...] = ()

    @property
    def threshold(self) -> float:
        return self.model.threshold

    def score(self, data: LocalDataset, run: Run, *, own: bool = False) -> Verdicts:
        verdicts = self.model.score_table(
            _table(self.vocabulary, data), run, own=own, noun="basket"
        )

        def explain(rows: Ints, pictures: bool) -> list[list[Reason]]:
            """Each column is an item, which a basket may have on one of its lines."""
            told = verdicts.explain(rows, pictures)
            return [[replace(one, item=one.column) for one in reasons] for reasons in told]

        return replace(verdicts, explain=explain, baskets=names_of(data))


def _table(vocabulary: FittedItems, data: LocalDataset) -> pl.DataFrame:
    baskets = vocabulary.baskets(data)
    names = vocabulary.names[:_AXES]
    held = incidence(baskets, len(names)).astype(np.int8).toarray()
    states = pl.Series(["absent", "present"])
    table = {name: states.gather(held[:, item]) for item, name in enumerate(names)}
    return pl.DataFrame(table | {SIZE.column: baskets.lengths.astype(np.float64)})


def fit_baskets(data: LocalDataset, method: str, run: Run) -> BasketModel | BasketPoints:
    order = np.argsort(-data.item_counts, kind="stable")
    counts = np.append(np.maximum(data.item_counts[order], 1), 1)
    names, labels = data.items.names.gather(order), data.items.labels.gather(order)
    vocabulary = FittedItems(names, labels, counts, len(data))
    if method in BY_NEIGHBOURS:
        table = _table(vocabulary, data)
        columns = [Column(c.name, "category" if c.dtype == pl.String else "number") for c in table]
        return BasketPoints(vocabulary, fit_table(table, columns, Schema(), method, run))
    baskets = vocabulary.baskets(data)
    measures = vocabulary.measures(baskets)
    level = alarm_level(len(baskets), 2)
    size = fit_fence(np.sort(measures[:, 0]), level)
    rarity = fit_fence(np.sort(-np.log(observed(measures[:, 1]))), level)
    rarity = replace(rarity, low=-np.inf, high=max(rarity.high, rarity.centre + np.log(_RARE)))
    sized, rare, paired = (
        method in ("auto", "statistical"),
        method != "contextual",
        method != "statistical",
    )
    model = BasketModel(
        vocabulary,
        measures[:, 0],
        rare,
        size if sized else Fence(),
        rarity if rare else Fence(),
        PairRules.fit(baskets, len(order) if paired else 0, run),
        np.zeros(3),
        np.zeros(3),
    )
    traits = model.judge(baskets.take(sample_by_hash(hash_lists(baskets), CHUNK, run.seed)))[1]
    traits = traits[~np.isnan(traits).any(axis=1)]
    if not len(traits):
        return model
    used = np.array([rare, rare, paired]) * _SHARES
    weights = used / used.sum() / np.maximum(traits.std(axis=0), 0.01)
    return replace(model, centres=traits.mean(axis=0), weights=weights)
