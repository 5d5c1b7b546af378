"""Why a sequence was flagged."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.data.events import starts_of_run
from offbeat.outliers.explaining.peers import Peers, Reason, bars, peer_noun
from offbeat.outliers.features import Feature, observed
from offbeat.outliers.sequences.traits import BOUND, Frequencies, Sign, Tracer
from offbeat.outliers.traces import Trace
from offbeat.text.wording import counted

_BARS = 5
Told = tuple[Reason, Trace]


@dataclass(frozen=True, eq=False)
class SequenceExplainer:
    labels: pl.Series  # of the events, by rank
    tracer: Tracer
    frequencies: Frequencies
    sizes: Floats
    unpreceded: Ints
    has_unknowns: bool  # some sequences were not judged for their counts and their order
    is_letters: bool
    own: bool  # whether the sequences that are judged are among those that were counted
    sampled: bool
    _usual: dict[tuple[int, int], list[tuple[int, int]]] = field(default_factory=dict)

    def told(self, events: Ints, traits: list[dict[str, Any]]) -> list[Told]:
        """Tell the oddest trait of each sign, but none that only follows from one that is told."""
        found, odd = list[Told](), set[int]()
        for trait in sorted(traits, key=_precedence):
            sign, context, value = Sign(trait["sign"]), trait["context"], trait["value"]
            about = [context]
            if sign in (Sign.STEP, Sign.LONG_STEP):
                about = [*_run_before(trait), value]
            elif sign == Sign.ORDER:
                about = [context, value]
            elif sign == Sign.BALANCE:
                about = [self.tracer.balances[context].event, *self.tracer.balances[context].others]
            has_stopped = BOUND in odd and sign in (Sign.LACK, Sign.COUNT, Sign.BALANCE)
            if not (has_stopped or odd & {*about} or any(t.sign == sign.name for _, t in found)):
                text, values, cause = _TELLERS[sign](self, trait, events)
                column = self._name(max({*about} - {BOUND}, default=BOUND))
                label = f"the {self._peers(trait['total'])}"
                picture = bars(label, values, list(values)[-1]) | {"at": _position(trait, events)}
                key = " ".join(map(self._name, about)) + (f" {value}" if sign == Sign.COUNT else "")
                reason = Reason(column, text, picture, position=self._at_fault(trait, events))
                found.append((reason, Trace(key, cause, sign=sign.name)))
                odd |= {*about} - ({BOUND} if value != BOUND else set())
        return found

    def size(self, place: int, value: float, picture: bool) -> Told:
        """Tell a length, or an event's count or share, that is past its fence."""
        what = "the percentage of {}" if self.is_letters else "the count of {}"
        subject = what.format(self._name(place - 1)) if place else "the number of events"
        values = observed(self.sizes[:, place])
        sample = "a sample of " if len(self.sizes) < self.frequencies.n else ""
        having = f" with {self._name(place - 1)}" if place else ""
        peers = Peers(
            Feature(subject, "number"),
            values,
            f"{sample or 'the '}{self._peers(len(values))}{having}",
        )
        way = "high" if value > peers.ends[0] else "low"
        cause = f"a {way} {'count of that event' if place else 'number of events'}"
        return peers.reason(value, picture, subject), Trace(subject, cause)

    def _at_fault(self, trait: Mapping[str, Any], events: Ints) -> int | None:
        """Give the position of the odd event, or of the one after which a missing event was due."""
        sign, context = trait["sign"], trait["context"]
        if sign == Sign.LACK:
            return self._due(context, events)
        if sign == Sign.COUNT:  # the first that is one too many, or else the last
            places, usual = np.flatnonzero(events == context), self._commonest(trait)
            return int(places[: usual[0][0] + 1 if usual else None][-1]) + 1
        if sign == Sign.BALANCE:  # the last of the side that has too many
            event, others, factor = self.tracer.balances[context]
            own, rest = np.flatnonzero(events == event), np.flatnonzero(np.isin(events, others))
            return int((own if len(own) > factor * len(rest) else rest)[-1]) + 1
        position, value = _position(trait, events) or 0, trait["value"]
        if sign == Sign.ORDER and value not in events:
            return self._due(value, events[:position]) or position
        if sign in (Sign.STEP, Sign.LONG_STEP):
            skipped = {one for one, _ in self._commonest(trait)[:1]} - {*events.tolist()}
            if value == BOUND or skipped.intersection(self._leading_to(value)):
                position = max(position - 1, 1)
        return position

    def _due(self, lacked: int, events: Ints) -> int | None:
        places = (np.flatnonzero(events == one) for one in self._leading_to(lacked))
        return next((int(own[-1]) + 1 for own in places if len(own)), None)

    def _leading_to(self, event: int) -> Iterator[int]:
        """Go back from an event along the commonest steps."""
        seen = {event, BOUND}
        while (event := self._usually_before.get(event, BOUND)) not in seen:
            seen.add(event)
            yield event

    @cached_property
    def _usually_before(self) -> dict[int, int]:
        steps = self.frequencies.values.filter(pl.col("context") != pl.col("value"), sign=Sign.STEP)
        return dict(steps.sort("count", "context").select("value", "context").rows())

    def _name(self, event: int) -> str:
        return "the end" if event == BOUND else str(self.labels[int(event)])

    def _peers(self, total: int) -> str:
        return counted(total, peer_noun("sequence", self.own, self.sampled))

    def _few(self, count: int, total: int, where: str = "") -> str:
        """Write `only 2 of the 2,400 sequences`, or `no other of the 2,400 sequences`."""
        few = f"only {count:,}" if count else "none"
        if count == 1 and self.own and not self.sampled:
            few = "no other"
        return f"{few} of the {self._peers(total)}{where}"

    def _with(self, what: str) -> str:
        """Name the sequences whose counts and order are judged."""
        return f" with {what}" + (" and no unknown event" if self.has_unknowns else "")

    def _commonest(self, trait: Mapping[str, Any]) -> list[tuple[int, int]]:
        if (key := (trait["sign"], trait["context"])) not in self._usual:
            values = self.frequencies.values.filter(sign=key[0], context=key[1])
            self._usual[key] = (
                values.sort(-pl.col("count"), "value").select("value", "count").rows()
            )
        return [one for one in self._usual[key][:_BARS] if one[0] != trait["value"]]

    def _presence(self, trait: Mapping[str, Any], events: Ints) -> tuple[str, dict[str, int], str]:
        name, count = self._name(trait["context"]), trait["count"]
        if trait["sign"] == Sign.LACK:
            having = self.frequencies.values.filter(sign=Sign.EVENT, context=trait["context"])
            n_with, peers = having["count"].item(), self._peers(trait["total"])
            values = {f"with {name}": n_with, "without it": trait["total"] - n_with}
            have = f"{n_with:,} of the {peers}" if n_with < trait["total"] else f"all {peers}"
            return f"it lacks {name}, which {have} have", values, "lacking the same event"
        place = _position(trait, events)
        values = {f"without {name}": trait["total"] - count, "with it": count}
        return (
            f"it has {name}, at position {place:,}, which is in {self._few(count, trait['total'])}",
            values,
            "having the same event",
        )

    def _step(self, trait: Mapping[str, Any], events: Ints) -> tuple[str, dict[str, int], str]:
        before, value = _run_before(trait), trait["value"]
        run = [one for one in before if one != BOUND]
        names, name = ", ".join(map(self._name, run)), self._name(value)
        names = f"“{names}”" if len(run) > 1 else names
        where = f" {'that start ' if before[0] == BOUND else ''}with {names}" if run else ""
        place = _position(trait, events)
        if value == BOUND:
            what = f"it stops after {names}" if run else "it is empty"
        else:
            what = (
                f"after {names} comes {name}, at position {place:,}"
                if run
                else f"it starts with {name}"
            )
        usual = self._commonest(trait)
        total = trait["total"] if run else self.frequencies.n
        text = f"{what}, which happens in {self._few(trait['count'], total, where)}"
        if usual and (run or value != BOUND):
            text += f"; most often {self._name(usual[0][0])} comes {'next' if run else 'first'}"
        values = {f"{self._name(one)} next": n for one, n in (*usual, (value, trait["count"]))}
        return text, values, "stopping at the same event" if value == BOUND else "the same step"

    def _count(self, trait: Mapping[str, Any], events: Ints) -> tuple[str, dict[str, int], str]:
        name, usual = self._name(trait["context"]), self._commonest(trait)
        few = self._few(trait["count"], trait["total"], self._with("it"))
        text = f"{name} occurs {_times(trait['value'])}, which happens in {few}"
        if usual:
            text += f"; {usual[0][1]:,} have it {_times(usual[0][0])}"
        values = {
            f"{name} {_times(one)}": n for one, n in (*usual, (trait["value"], trait["count"]))
        }
        return text, values, "the same count"

    def _order(self, trait: Mapping[str, Any], events: Ints) -> tuple[str, dict[str, int], str]:
        name, needed = self._name(trait["context"]), self._name(trait["value"])
        place = _position(trait, events)
        count = int(self.unpreceded[trait["context"], trait["value"]])
        text = f"{name} comes at position {place:,} with no {needed} before it, which happens in "
        values = {"others": trait["total"] - count, f"with no {needed} before": count}
        text += self._few(count, trait["total"], self._with(name))
        return text, values, "the same missing step"

    def _balance(self, trait: Mapping[str, Any], events: Ints) -> tuple[str, dict[str, int], str]:
        event, others, factor = self.tracer.balances[trait["context"]]
        own = [
            f"{self._name(e)} occurs {_times(int((events == e).sum()))}" for e in (event, *others)
        ]
        kept, broken = trait["total"] - trait["count"], trait["count"]
        rule = f"{self._name(event)} {f'{_times(factor)} ' if factor > 1 else ''}as often as "
        rule += " and ".join(map(self._name, others)) + (" together" if len(others) > 1 else "")
        peers = self._peers(trait["total"]) + self._with("any of these" if others[1:] else "either")
        text = f"{' and '.join(own)}; {kept:,} of the {peers} have {rule}"
        return text, {rule: kept, "otherwise": broken}, "breaking the same balance"


_TELLERS = {
    Sign.EVENT: SequenceExplainer._presence,
    Sign.LACK: SequenceExplainer._presence,
    Sign.STEP: SequenceExplainer._step,
    Sign.LONG_STEP: SequenceExplainer._step,
    Sign.COUNT: SequenceExplainer._count,
    Sign.BALANCE: SequenceExplainer._balance,
    Sign.ORDER: SequenceExplainer._order,
}
# What explains the most comes first.
_ORDER = (Sign.EVENT, Sign.STEP, Sign.BALANCE, Sign.LACK, Sign.ORDER, Sign.COUNT, Sign.LONG_STEP)


def _precedence(trait: Mapping[str, Any]) -> tuple[int, float]:
    return _ORDER.index(trait["sign"]), -trait["odds"]


def _position(trait: Mapping[str, Any], events: Ints) -> int | None:
    """Say where a trait shows in its sequence, from 1, if it is at one place."""
    if trait["sign"] in (Sign.EVENT, Sign.ORDER):
        return int(np.argmax(events == trait["context"])) + 1
    if trait["sign"] not in (Sign.STEP, Sign.LONG_STEP):
        return None
    before, whole = _run_before(trait), Ragged.from_lists([[BOUND, *events.tolist(), BOUND]])
    return int(starts_of_run(whole, np.array([*before, trait["value"]]), -2)[1][0]) + len(before)


def _run_before(trait: Mapping[str, Any]) -> list[int]:
    context = trait["context"]
    return [context] if trait["sign"] == Sign.STEP else [context >> 32, context & 0xFFFFFFFF]


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
