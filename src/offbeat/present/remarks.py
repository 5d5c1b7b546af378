"""What is said around a finding's sentence, alike in the terminal, the report and notebooks."""

from collections.abc import Mapping, Sequence
from typing import Any

from offbeat.data import origins
from offbeat.findings.description import Description
from offbeat.text.wording import counted, number

_SAID = {"text", "evidence", "verdict", "columns", "stands_for", "value", "reasons", "score"}
_SAID |= {"explained_by", "unit_count", "item_value", "cleared_count", "example"}
_SAID |= {*origins.FIELDS, "row"}
_SAID |= {"baseline_value", "value_change", "share_of_change", "form"}
_FEW_CASES = 1 / 3  # of a finding's rows


def is_remarked(field: str) -> bool:
    """Tell whether a field is read here, so that the rest need not be fetched."""
    return field in _SAID or field.startswith("holdout_")


def caution(finding: Mapping[str, Any]) -> str | None:
    """Give the words that a reader must not miss: a verdict, or that the evidence is weak."""
    if verdict := finding.get("verdict"):
        return str(verdict)
    if finding.get("explained_by"):  # the link itself is real, and its sentence says the rest
        return "explained"
    return "weak evidence" if finding.get("evidence") == "weak" else None


def has_few_cases(kind: Description, finding: Mapping[str, Any]) -> bool:
    """Whether its rows belong to so few units that their number overstates the evidence."""
    n_units = finding.get("unit_count")
    return bool(n_units and n_units <= _FEW_CASES * (finding.get(kind.size) or 0))


def further_reasons(finding: Mapping[str, Any]) -> list[str]:
    """Give an outlier's reasons that its sentence does not hold, and a log's real line."""
    said = finding["text"].casefold()
    further = [
        why for why in finding.get("reasons") or () if why.rstrip(".").casefold() not in said
    ]
    return [*further, *filter(None, [finding.get("example")])]


def remarks(kind: Description, finding: Mapping[str, Any], unit: Sequence[str] = ()) -> list[str]:
    """`unit` names the columns that tell cases apart, for a reader who did not choose them."""
    said = kind.remarks(finding)
    if place := origins.said(finding):
        said.insert(
            0,
            f"row {finding['row']} is {place}"
            if finding.get("row") and "columns" in finding
            else place,
        )
    if (finding.get("stands_for") or 0) > 1 and "reasons" not in finding:  # an outlier says so
        said.append(f"stands for {finding['stands_for']:,} alike")
    if n_cleared := finding.get("cleared_count"):
        said.append(f"{n_cleared:,} of these {'was' if n_cleared == 1 else 'were'} cleared before")
    if n_units := finding.get("unit_count"):
        by = f", by {' and '.join(unit)}" if unit else ""
        said.append(f"from {counted(n_units, 'case')}{by}")
    if finding.get("value") is not None and "value_change" not in finding:
        own = finding.get("item_value")
        said.append(
            f"value {number(finding['value'])}"
            + ("" if own is None else f", of which its own items {number(own)}")
        )
    counts = {
        name.removeprefix("holdout_"): number(count)
        for name, count in finding.items()
        if name.startswith("holdout_") and isinstance(count, int)
    }
    if counts:
        try:
            said.append("on the holdout: " + kind.holdout_wording.format_map(counts))
        except KeyError:  # a saved file may have other counts
            pairs = (f"{name.replace('_', ' ')} {count}" for name, count in counts.items())
            said.append("on the holdout: " + ", ".join(pairs))
    return said
