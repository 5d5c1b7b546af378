"""Why a basket was flagged."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.engine.local import LocalDataset
from offbeat.outliers.baskets.pairs import PairRules
from offbeat.outliers.baskets.vocabulary import FittedItems
from offbeat.outliers.explaining.peers import Peers, Reason, bars, only
from offbeat.outliers.features import Feature
from offbeat.outliers.traces import Trace
from offbeat.text.wording import counted, some

Sign = Literal["size", "rarity", "pair", "unseen", "lacking"]
SIGNS: tuple[Sign, ...] = get_args(Sign)
SIZE = Feature("the number of items", "number")
_NAMED = 3  # items in a reason


@dataclass(frozen=True, eq=False)
class BasketExplainer:
    vocabulary: FittedItems
    pairs: PairRules
    sizes: Floats  # of the baskets that the model was fitted on
    data: LocalDataset  # the baskets that are judged
    noun: str

    def told(self, sign: Sign, row: int, basket: Ints, picture: bool) -> tuple[Reason, Trace]:
        """`basket` has the items of the data's `row`, by their places in the vocabulary."""
        if sign == "size":
            way = "many" if len(basket) > self._everyone.ends[0] else "few"
            trace = Trace(str(len(basket)), "that number of items", f"having {way} items")
            return self._everyone.reason(len(basket), picture, "size"), trace
        if sign == "pair":
            return self._breach(basket)
        if sign == "lacking":
            return self._lacking(basket)
        return self._rare(row, basket, only_unseen=sign == "unseen")

    @cached_property
    def _everyone(self) -> Peers:
        return Peers.among(SIZE, self.sizes, self.noun)

    @property
    def _all(self) -> str:
        return f"all {counted(self.vocabulary.total, self.noun)}"

    def _rare(self, row: int, basket: Ints, *, only_unseen: bool) -> tuple[Reason, Trace]:
        counts = self.vocabulary.counts[basket] * (basket < len(self.vocabulary.names))
        labels = self.data.items.labels.gather(self.data.rows[row]).to_list()
        rarest = sorted(zip(counts.tolist(), labels, strict=True))
        first = min(range(len(labels)), key=lambda place: (counts[place], labels[place]))
        item = self.data.items.names[int(self.data.rows[row][first])]
        picture = bars(self._all, {label: n for n, label in rarest[: 2 * _NAMED]}, rarest[0][1])
        if only_unseen:
            new = [label for n, label in rarest if not n]
            verb = "is" if len(new) == 1 else "are"
            never = f"in none of the {counted(self.vocabulary.total, self.noun)}"
            text = f"{some(new, _NAMED)} {verb} present, though {never}"
            trace = Trace(new[0], "that new item", sign="unseen")
            return Reason("items", text, picture, item=item), trace
        half = rarest[: len(basket) - len(basket) // 2]
        named = ", ".join(f"{label} is in {n:,}" for n, label in half[:_NAMED])
        if rest := half[_NAMED:]:
            named += f", and {counted(len(rest), 'other item')} in at most {rest[-1][0]:,}"
        which = "its only item is" if len(basket) == 1 else "half or more of its items are"
        reason = Reason("items", f"{which} rare: of {self._all}, {named}", picture, item=item)
        return reason, Trace(half[0][1], "that rare item", "having mostly rare items")

    def _lacking(self, basket: Ints) -> tuple[Reason, Trace]:
        lacked = np.setdiff1d(np.arange(self.vocabulary.n_universal), basket)
        labels = self.vocabulary.labels.gather(lacked).to_list()
        verb = "is" if len(labels) == 1 else "are"
        text = f"{some(labels, _NAMED)} {verb} absent, though present in {self._all}"
        values = {f"{labels[0]} present": self.vocabulary.total, f"{labels[0]} absent": 0}
        picture = bars(self._all, values, f"{labels[0]} absent")
        reason = Reason(self.vocabulary.names[int(lacked[0])], text, picture)
        return reason, Trace(labels[0], "lacking that item", sign="lacking")

    def _breach(self, basket: Ints) -> tuple[Reason, Trace]:
        _, first, second = self.pairs.worst(basket)
        given, other = self.vocabulary.labels[first], self.vocabulary.labels[second]
        size, both = (int(count) for count in self.pairs.together[first, [first, second]])
        state, count = ("present", both) if second in basket else ("absent", size - both)
        label = f"the {counted(size, self.noun)} with {given}"
        often = f"{state} {only(count)}" if count else f"never {state}"
        values = {f"{other} present": both, f"{other} absent": size - both}
        text = f"{other} is {state}; among {label} it is {often}"
        if state == "present":
            held = self.vocabulary.counts[second]
            text += f", though it is in {held:,} of all {self.vocabulary.total:,}"
        name, picture = self.vocabulary.names[second], bars(label, values, f"{other} {state}")
        reason = Reason(name, text, picture, item=name if state == "present" else None)
        return reason, Trace(f"{given} {other}", "breaking that rule")
