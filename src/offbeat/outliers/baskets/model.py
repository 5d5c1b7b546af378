"""The model of baskets: their size, the rarity of their items, and the pairs of these."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.data.columns import Column
from offbeat.data.hashing import hash_lists
from offbeat.engine.local import LocalDataset
from offbeat.engine.running import Run
from offbeat.outliers.baskets.pairs import CHUNK, PairRules, incidence
from offbeat.outliers.chunks import in_chunks
from offbeat.outliers.detectors.checks import squashed
from offbeat.outliers.explaining.peers import Peers, Reason, only, peer_noun
from offbeat.outliers.features import Feature, observed
from offbeat.outliers.fences import Fence, alarm_level, fit_fence
from offbeat.outliers.sampling import sample_by_hash
from offbeat.outliers.tables import BY_NEIGHBOURS, TableModel, fit_table
from offbeat.outliers.verdicts import Verdicts
from offbeat.reading.records import column_of
from offbeat.reading.text import as_text
from offbeat.text.messages import Text
from offbeat.text.wording import counted

_SIZE = Feature("the number of items", "number")
_POPULARITY = Feature("the number of baskets that hold its median item", "number")
# The shares of information, rarity and surprise in the ranking. Odd items tend to come together,
# so the surprise of pairs must not outweigh them.
_SHARES = (0.8, 0.1, 0.1)
_AXES = 30  # the commonest items, which distances are measured over; in more, all are far apart


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The items that a model was fitted on, commonest first."""

    names: pl.Series
    labels: pl.Series
    counts: Ints  # ends with one for an item never seen, which is in its own basket
    total: int  # baskets

    def baskets(self, data: LocalDataset) -> Ragged:
        ids = data.items.names.cast(pl.Enum(self.names), strict=False).to_physical()
        ids = ids.cast(pl.Int32).fill_null(len(self.names))
        return data.rows.with_values(ids.to_numpy()[data.rows.values])

    def information(self, baskets: Ragged) -> Floats:
        """Sum the log-odds against each basket's items: how unlikely it is, pairs aside."""
        odds = np.log((np.maximum(self.total - self.counts, 0) + 1) / (self.counts + 1))
        return np.asarray(np.bincount(baskets.owners, odds[baskets.values], len(baskets)), float)

    def measures(self, baskets: Ragged) -> Floats:
        """Give each basket's size, and the count of its median item (the rarer of two)."""
        sizes = baskets.lengths
        width = len(self.counts)
        ordered = np.sort(baskets.owners * width + baskets.values) % width
        middles = (baskets.offsets[:-1] + sizes // 2)[sizes > 0]
        popularity = np.full(len(baskets), np.nan)
        popularity[sizes > 0] = self.counts[ordered[middles]]
        return np.column_stack([sizes, popularity])


@dataclass(frozen=True, eq=False)
class BasketModel:
    vocabulary: Vocabulary
    reference: Floats  # the measures of the baskets it was fitted on
    size: Fence
    rarity: Fence  # of minus the logarithm of popularity
    pairs: PairRules
    centres: Floats
    weights: Floats  # of information, rarity and surprise, in ranking baskets short of a flag
    threshold: float = 1.0
    notes: tuple[Text, ...] = ()
    by: tuple[str, ...] = ()
    time: tuple[str, ...] = ()

    def score(self, data: LocalDataset, run: Run, *, own: bool = False) -> Verdicts:
        baskets = self.vocabulary.baskets(data)
        noun = peer_noun("basket", own)
        everyone = [
            Peers.among(feature, observed(values), noun)
            for feature, values in zip((_SIZE, _POPULARITY), self.reference.T, strict=True)
        ]

        def score(rows: slice) -> Floats:
            strengths, traits = self.judge(baskets.take(np.arange(*rows.indices(len(baskets)))))
            vote = np.nan_to_num((traits - self.centres) * self.weights).sum(axis=1)
            strength = strengths.max(axis=1)
            return np.where(strength > 1, strength, squashed(vote))

        def explain(rows: Ints, pictures: bool) -> list[list[Reason]]:
            some = baskets.take(rows)
            strengths, measures = self.judge(some)[0], self.vocabulary.measures(some)
            return [
                [
                    self._breach(some[row], noun)
                    if j == 2
                    else everyone[j].reason(measures[row, j], pictures, ("size", "items")[j])
                    for j in np.argsort(-strengths[row], kind="stable")
                    if strengths[row, j] > 1
                ]
                for row in range(len(rows))
            ]

        scores = in_chunks(score, len(baskets), CHUNK, run, "Scoring baskets")
        return Verdicts(
            np.concatenate([np.empty(0), *scores]), self.threshold, explain, _keys(data)
        )

    def judge(self, baskets: Ragged) -> tuple[Floats, Floats]:
        """Give each basket's three strengths, and the three traits that rank it."""
        sizes, popularity = self.vocabulary.measures(baskets).T
        broken, surprise = self.pairs.judge(baskets)
        rarity = -np.log(popularity)
        strengths = [self.size.strength(sizes), self.rarity.strength(rarity), broken]
        traits = [self.vocabulary.information(baskets), rarity, surprise]
        return np.column_stack(strengths), np.column_stack(traits)

    def _breach(self, basket: Ints, noun: str) -> Reason:
        _, first, second = self.pairs.worst(basket)
        given, other = self.vocabulary.labels[first], self.vocabulary.labels[second]
        size, both = (int(count) for count in self.pairs.together[first, [first, second]])
        state, count = ("present", both) if second in basket else ("absent", size - both)
        label = f"the {counted(size, noun)} with {given}"
        often = f"{state} {only(count)}" if count else f"never {state}"
        picture = {"label": label, "form": "categories", "name": f"{other} {state}"}
        bars = {
            "names": [f"{other} present", f"{other} absent"],
            "y": [1.0 * both, 1.0 * size - both],
        }
        text = f"{other} is {state}; among {label} it is {often}"
        if state == "present":
            held = self.vocabulary.counts[second]
            text += f", though it is in {held:,} of all {self.vocabulary.total:,}"
        return Reason(self.vocabulary.names[second], text, picture | bars)


@dataclass(frozen=True, eq=False)
class BasketPoints:
    """Baskets as rows of a table, for the methods that need distances."""

    vocabulary: Vocabulary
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
        return replace(verdicts, baskets=_keys(data))


def _keys(data: LocalDataset) -> pl.Series | None:
    """Name each basket of long data as its first line does, such as `invoice=536365`."""
    if data.row_of_record is None:
        return None
    rows, firsts = np.unique(data.row_of_record, return_index=True)
    parts = [
        f"{name}=" + as_text(column_of(data.source, name).gather(firsts[rows >= 0]))
        for name in data.keys
    ]
    return pl.select(pl.concat_str(parts, separator=", ")).to_series()


def _table(vocabulary: Vocabulary, data: LocalDataset) -> pl.DataFrame:
    baskets = vocabulary.baskets(data)
    names = vocabulary.names[:_AXES]
    held = incidence(baskets, len(names)).astype(np.int8).toarray()
    states = pl.Series(["absent", "present"])
    table = {name: states.gather(held[:, item]) for item, name in enumerate(names)}
    return pl.DataFrame(table | {_SIZE.column: baskets.lengths.astype(np.float64)})


def fit_baskets(data: LocalDataset, method: str, run: Run) -> BasketModel | BasketPoints:
    order = np.argsort(-data.item_counts, kind="stable")
    counts = np.append(np.maximum(data.item_counts[order], 1), 1)
    names, labels = data.items.names.gather(order), data.items.labels.gather(order)
    vocabulary = Vocabulary(names, labels, counts, len(data))
    if method in BY_NEIGHBOURS:
        table = _table(vocabulary, data)
        columns = [Column(c.name, "category" if c.dtype == pl.String else "number") for c in table]
        return BasketPoints(vocabulary, fit_table(table, columns, method, run))
    baskets = vocabulary.baskets(data)
    measures = vocabulary.measures(baskets)
    level = alarm_level(len(baskets), 2)
    size = fit_fence(np.sort(measures[:, 0]), level)
    rarity = replace(fit_fence(np.sort(-np.log(observed(measures[:, 1]))), level), low=-np.inf)
    sized, rare, paired = (
        method in ("auto", "statistical"),
        method != "contextual",
        method != "statistical",
    )
    model = BasketModel(
        vocabulary,
        measures,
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
