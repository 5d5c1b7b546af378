"""Dependencies among the same few columns, which are one fact about them."""

from collections.abc import Sequence
from dataclasses import replace

from offbeat.constraints.counting import Counted

_FEW = 6  # columns, as those that describe one merchant are


def merged(found: Sequence[Counted], listed: Sequence[int]) -> dict[int, Counted | None]:
    """Fold each unbroken dependency into one whose first column decides all that it names.

    Of those at the `listed` places, it gives the ones that change, and None for each that goes.
    """
    whole = {one.constraint.columns for one in found if _is_pair(one) and _is_whole(one)}

    def turn(place: int) -> tuple[bool, int, int]:
        return _is_whole(found[place]), -found[place].n_values[0], place

    leads: dict[int, Counted] = {}
    changed: dict[int, Counted | None] = {}
    for place in sorted((place for place in listed if _is_pair(found[place])), key=turn):
        for lead, one in leads.items() if _is_whole(found[place]) else ():
            own, also = one.constraint.columns, one.constraint.also
            new = [name for name in found[place].constraint.columns if name not in (*own, *also)]
            if all((own[0], name) in whole for name in new):
                wider = replace(one.constraint, also=(*also, *new))
                leads[lead] = changed[lead] = one._replace(constraint=wider)
                changed[place] = None
                break
        else:
            leads[place] = found[place]
    return changed


def families(found: Sequence[Counted]) -> list[frozenset[str]]:
    """Give each the columns that dependencies link with its own. A broken one needs few."""
    linked: dict[str, frozenset[str]] = {}
    for one in filter(_is_pair, found):
        own = (*one.constraint.columns, *one.constraint.also)
        every = frozenset(own).union(*(linked.get(name, ()) for name in own))
        linked |= dict.fromkeys(every, every)

    def family(one: Counted) -> frozenset[str]:
        own = linked[one.constraint.columns[0]]
        return own if len(own) <= _FEW or not one.tally.broken_count else frozenset()

    return [family(one) if _is_pair(one) else frozenset() for one in found]


def _is_pair(one: Counted) -> bool:
    return one.constraint.form == "dependency" and len(one.constraint.columns) == 2


def _is_whole(one: Counted) -> bool:
    return not (one.tally.broken_count or one.tally.undecided_count)
