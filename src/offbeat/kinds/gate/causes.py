"""Tell each cause once, though it shows in several checks."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from offbeat.kinds.gate.checks import CHECKS
from offbeat.kinds.gate.failures import Failure, names_of
from offbeat.kinds.gate.feed import Feed

_ORDER = ["columns", "cut short", "rule", "swapped", "same", "dating", *CHECKS, "finding"]
_OF_THE_BATCH = ("repeats", "freshness", "volume")
_DRASTIC_SHARE, _DRASTIC_TIMES = 0.3, 3  # more than a change of rows would bring
_SAME_ROWS, _MANY = 0.8, 0.05  # Jaccard's index; and a share of the batch
_MORE = 1.2  # times as many rows, which are then plainly not the same ones
_MOST_SWAPPED = 8  # columns that are tried in pairs


def causes(failures: Sequence[Failure], n_rows: int, feed: Feed) -> list[Failure]:
    told: dict[Failure, list[Failure]] = {}
    # Where a rule between columns still holds, what is wrong in one is wrong in the others.
    lost, broken = _lost(failures), {one.columns for one in failures}
    tied = [{*one.columns} for one in feed.constraints if one.columns not in broken]

    def is_effect(cause: Failure, one: Failure) -> bool:
        is_tied = any({*cause.columns, *one.columns} <= columns for columns in tied)
        is_alike = cause.form == one.form and is_tied and bool(cause.columns and one.columns)
        return (is_alike and one.form != "rule") or _explains(cause, one, n_rows, lost, feed.dated)

    def place(one: Failure) -> tuple[int, int, float]:
        size = (one.usual or 0) if one.check == "vanished" else one.excess
        return _turn(one, failures, feed.dated), _ORDER.index(one.check), -size

    for one in sorted(failures, key=place):
        each = (a for a in told if any(is_effect(b, one) for b in told[a] if b.form == a.form))
        cause = next(each, one)
        told.setdefault(cause, []).append(one)
    return [_with_effects(cause, effects[1:]) for cause, effects in told.items()]


def _is_mild(one: Failure, lost: float = 0) -> bool:
    """Whether other rows would be enough to bring it about, once this share of them is lost."""
    if one.usual is None or one.present is None or one.check not in CHECKS:
        return False
    low, high = sorted([abs(one.usual), abs(one.present)])
    if one.form == "volume" or one.check in ("value", "vanished"):
        return True
    if one.check == "new" or not CHECKS[one.check].is_of_mix:
        return False
    if one.scale == "share":
        return high - low < _DRASTIC_SHARE + lost
    return one.scale == "time" or high * (1 - lost) < _DRASTIC_TIMES * low


def _lost(failures: Sequence[Failure]) -> float:
    """Give the share of the usual rows that are missing."""
    each = (one for one in failures if one.check == "rows")
    return max([0, *(1 - one.present / one.usual for one in each if one.present and one.usual)])


def _turn(one: Failure, failures: Sequence[Failure], dated: Sequence[str]) -> int:
    """Faults in cells come first, then rows that are missing or extra, and then what follows."""
    lost = _lost(failures)
    if one.check == "vanished":  # it is the cause, if its rows are most of those that are lost
        return 1 if (one.usual or 0) > lost / 2 else 3
    if one.check == "rows":
        return 2
    if one.check in ("blank alone", "breach", "finding"):
        return 4
    if any(_may_follow(one, other, dated) for other in failures):
        return 4
    return 3 if _is_mild(one, lost) else 0


def _may_follow(one: Failure, other: Failure, dated: Sequence[str]) -> bool:
    """Whether it should wait for another, though its own check is told earlier."""
    if one.check == "copies":  # rows that lose their keys become copies of each other
        times = {"blank": 1, "key copies": 2}.get(other.check, np.inf)
        return len(other.rows) > times * len(one.rows)
    if one.check in ("commonest", "heap"):  # the whole column has moved, and not one value
        is_beyond = other.check in ("highest", "lowest") and other.columns == one.columns
        return is_beyond and len(other.rows) > _MORE * len(one.rows)
    # Other dates are measured from the time, so they seem to move when it does.
    return one.scale == "duration" and one.columns[0] in dated and dated[0] in other.columns[:1]


def _explains(
    cause: Failure, effect: Failure, n_rows: int, lost: float, dated: Collection[str]
) -> bool:
    n_shared = int(np.isin(cause.rows, effect.rows).sum())
    n_either = len(cause.rows) + len(effect.rows) - n_shared
    is_beside = not {*cause.columns}.isdisjoint(effect.columns)
    # Two faults in every row have the same rows, and need have nothing else in common.
    is_telling = is_beside or cause.check == effect.check or n_either < _SAME_ROWS * n_rows
    if effect.check == "rule":  # the user will look for each of their own
        return cause.check == "columns" and is_beside
    if n_shared > _SAME_ROWS * n_either and is_telling and effect.form != "level":
        return True
    if effect.check == "copies" and n_shared == len(effect.rows):
        return True
    is_few = 0 < len(cause.rows) < _MANY * n_rows
    if cause.check == "rule" or (is_few and not _is_mild(cause)):
        is_pulled = effect.check == "level" and cause.form in ("range", "mix")
        is_within = n_shared > len(effect.rows) / 2 and effect.form != "type"
        return is_beside and (is_pulled or is_within)
    if cause.form in _OF_THE_BATCH or cause.check in ("vanished", "value"):
        is_of_batch = cause.form in _OF_THE_BATCH[:2] and effect.form in _OF_THE_BATCH
        if _is_mild(effect, lost) or effect.form == "mix" or is_of_batch or cause.check == "same":
            return True
    is_time = bool(dated) and next(iter(dated)) in cause.columns
    return is_beside or (is_time and not {*effect.columns}.isdisjoint(dated))


def _with_effects(cause: Failure, effects: Sequence[Failure]) -> Failure:
    """A value that has vanished beside a new one was probably renamed, so that is told too."""
    is_renamed = (one for one in effects if (cause.check, one.check) == ("new", "vanished"))
    is_lost = (one for one in effects if one.form == "volume" and _is_mild(cause))
    told = [next(each, None) for each in (is_renamed, is_lost)]
    sentences = [*cause.sentences, *(one.sentences[0] for one in told if one)]
    names = (
        name
        for one in effects
        if one.check not in ("breach", "blank alone")
        for name in one.columns
    )
    also = tuple(dict.fromkeys(name for name in names if name not in cause.columns))
    if also and cause.form not in _OF_THE_BATCH:
        sentences.append(f"It also shows in {names_of(also)}")
    return replace(cause, sentences=tuple(sentences), also=also)


def swaps(failures: Sequence[Failure], passes: Callable[[str, str], bool]) -> list[Failure]:
    """Find two failing columns that both pass once their cells are exchanged."""
    own = {one.columns[0]: one for one in reversed(failures) if len(one.columns) == 1}
    names = [name for name, one in own.items() if one.form not in ("columns", "rule")]
    for a, b in combinations(reversed(names), 2) if len(names) <= _MOST_SWAPPED else ():
        if passes(a, b):
            first = min(own[a], own[b], key=lambda one: _ORDER.index(one.check))
            said = (f"{a} and {b} seem to be swapped", *first.sentences)
            return [replace(first, check="swapped", form="columns", columns=(a, b), sentences=said)]
    return []
