"""Parts of pictures that several kinds use."""

from collections.abc import Mapping
from typing import Any

from offbeat.findings.description import Context
from offbeat.findings.pictures import Bar, Bars
from offbeat.kinds.shared.phrases import NOTABLE, WHERE_THEY_APPLY
from offbeat.text.wording import number, roughly


def against_chance(finding: Mapping[str, Any], caption: str, context: Context) -> Bars:
    """Show the count that was found beside the expected."""
    bars = [Bar("found", number(finding["count"]), finding["count"], odd=True)]
    expectations = {
        "expected by chance": finding["expected"],
        "expected, given their sizes": finding.get("expected_given_sizes"),
    }
    if finding["expected"] and (fairer := fairer_count(finding, finding["expected"], context)):
        expectations[fairer[0]] = expectations.get(fairer[0]) or fairer[1]
    bars += [Bar(label, roughly(n), n) for label, n in expectations.items() if n is not None]
    return Bars(caption + context.which(), bars, shares=False)


def against_explanation(finding: Mapping[str, Any], count: int, context: Context) -> list[Bars]:
    """Draw what `phrases.explanation` says, for a kind whose own picture has no place for it."""
    if not (finding.get("explained_by") and (fairer := fairer_count(finding, 0, context))):
        return []
    bars = [
        Bar("found", number(count), count, odd=True),
        Bar(fairer[0], roughly(fairer[1]), fairer[1]),
    ]
    return [Bars(f"The number of such {context.rows}", bars, shares=False)]


def fairer_count(
    finding: Mapping[str, Any], plain: float, context: Context
) -> tuple[str, float] | None:
    """Give the count that a sentence expects beside the plain one, with a label for it."""
    count = finding.get("expected_within")
    if third := finding.get("explained_by"):
        return f"expected at equal {third}", finding["expected_within"]
    if count is None or plain / NOTABLE <= count <= plain * NOTABLE:
        return None
    how = ", given their sizes" if context.sort.sizes_vary else f" {WHERE_THEY_APPLY}"
    return f"expected{how}", count
