"""A picture that several kinds use."""

from collections.abc import Mapping
from typing import Any

from offbeat.findings.pictures import Bar, Bars
from offbeat.text.numbers import number, roughly

_EXPECTATIONS = {
    "expected": "expected by chance",
    "expected_given_sizes": "expected, given their sizes",
}


def against_chance(finding: Mapping[str, Any], caption: str) -> Bars:
    """Show the observed count beside the expected."""
    bars = [Bar("found", number(finding["count"]), finding["count"], odd=True)]
    for field, label in _EXPECTATIONS.items():
        if (count := finding.get(field)) is not None:
            bars.append(Bar(label, roughly(count), count))
    if third := finding.get("explained_by"):
        count = finding["expected_within"]
        bars.append(Bar(f"expected at equal {third}", roughly(count), count))
    return Bars(caption, bars, shares=False)
