"""A picture that several kinds use."""

from collections.abc import Mapping
from typing import Any

from offbeat.findings.pictures import Bar, Bars
from offbeat.text.numbers import number

_EXPECTATIONS = {
    "expected": "expected by chance",
    "expected_given_sizes": "expected, given the baskets' sizes",
}


def against_chance(finding: Mapping[str, Any], caption: str) -> Bars:
    """Show the observed count beside the expected."""
    bars = [Bar("observed", number(finding["count"]), finding["count"], odd=True)]
    for field, label in _EXPECTATIONS.items():
        if (count := finding.get(field)) is not None:
            about = round(count) if count >= 10 else float(f"{count:.2g}")
            bars.append(Bar(label, number(about), count))
    if third := finding.get("explained_by"):
        count = finding["expected_within"]
        bars.append(Bar(f"expected at equal {third}", number(round(count, 1)), count))
    return Bars(caption, bars, shares=False)
