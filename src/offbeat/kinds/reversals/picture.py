"""The picture of a reversal: the link overall, and in each group."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from offbeat.data.durations import rough_duration
from offbeat.data.groupings import ByVariable
from offbeat.data.variables import is_whole_column
from offbeat.engine.running import Run
from offbeat.findings.description import Context
from offbeat.findings.pictures import Bar, Bars
from offbeat.kinds.reversals.moments import Triple, centred, power_sums
from offbeat.kinds.reversals.sides import Side, subject_of
from offbeat.kinds.shared.strata import strata_of
from offbeat.text.wording import counted, percent, three_digits

_GROUPS = 4  # that a small picture has room for


def overall_and_by_group(finding: Mapping[str, Any], context: Context) -> Bars:
    """Draw the measure that the sentence gives. Single groups need the rows."""
    left, right = (context.items[finding[side]] for side in ("left", "right"))
    a, b = (subject_of(finding[side], context.items) for side in ("left", "right"))
    measure, within = "correlation" if is_whole_column(left) else "slope", finding["within"]

    def bar(label: str, size: float | None, odd: bool = True) -> Bar:
        if size is None:
            return Bar(label, "–", 0)
        if is_whole_column(left):
            text = f"{abs(size):.2f}"
        elif is_whole_column(right):
            text = rough_duration(abs(size)) if right.since else three_digits(abs(size))
        else:
            text = percent(abs(size)).replace("%", " points")
        return Bar(label, "+−"[size < 0] + text, size, odd)

    caption = f"How {b} moves as {a} rises (correlation)"
    if not is_whole_column(left):
        caption = f"How much {f'higher {b} is' if is_whole_column(right) else f'more often {b}'}"
        caption += f" where {a}"
    bars = [
        bar("overall", finding[measure], odd=False),
        bar(f"at equal {within}", finding[f"{measure}_within"]),
    ]
    # A holdout's rows are in the data, and not in the finding's figures.
    if context.data and within in context.columns and context.n_counted == context.n_rows:
        sides = (Side.of(context.data, item) for item in (left, right))
        triple = Triple(next(sides), next(sides), strata_of(context.data, (within, None)))
        groups = list(_groups(triple, context, measure))
        weightiest = sorted(sorted(groups, key=lambda one: -one[1])[:_GROUPS])
        for group, _, n_rows, size in weightiest:
            bars.append(bar(f"{_name(triple.within, group)} ({counted(n_rows, 'row')})", size))
        if len(weightiest) < len(groups):
            caption += f"; below, the {_GROUPS} of {len(groups):,} groups that count most"
    return Bars(caption + context.which(), bars, shares=False)


def _groups(
    triple: Triple, context: Context, measure: str
) -> Iterator[tuple[int, float, int, float]]:
    """Give each group in which both sides vary: its weight in the link, its rows, and its link."""
    assert context.data is not None
    for group, own in enumerate(centred(power_sums(context.data, [triple], Run(1)))[0]):
        n_rows, xy, xx, yy = own[0, 0], own[1, 1], own[2, 0], own[0, 2]
        if min(xx, yy) > 1e-9 * n_rows:
            slope = xy / xx * triple.right.scale / triple.left.scale
            yield (
                group,
                xx,
                int(n_rows),
                float(slope if measure == "slope" else xy / np.sqrt(xx * yy)),
            )


def _name(groups: ByVariable, group: int) -> str:
    variable = groups.variable
    if group == len(groups) - 1:
        return "at any other value, or none"
    if variable.bins is None:
        return f"at {groups.values[group]}"
    return variable.phrase(variable.bins.bounds(group), variable.show)
