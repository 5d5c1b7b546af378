"""What is said around a finding's sentence, alike in the terminal, the report and notebooks."""

import math
from collections.abc import Mapping
from typing import Any

# Each kind's title, and what it tells.
HEADINGS = {
    "itemsets": ("Itemsets", "what often occurs together"),
    "rules": ("Rules", "what goes with what"),
    "anomalies": ("Anomalies", "what happens when the usual does not"),
    "exceptions": ("Exceptions", "what overturns a rule"),
    "rare": ("Rare patterns", "uncommon things that come together"),
    "negative": ("Negative patterns", "things that avoid each other"),
    "outliers": ("Outliers", "rows unlike their peers"),
}

# A kind's counts on the holdout, in the order of its sentence.
_HOLDOUT = {
    "rules": "{count} of {antecedent_count}",
    "anomalies": "{usual_count} of {antecedent_count}, then {anomaly_count} of {other_count}",
    "exceptions": "{usual_count} of {antecedent_count}, but {exception_count} of {unless_count}",
    "negative": "{count} together, of {left_count} and {right_count}",
}
_SAID = {"text", "evidence", "verdict", "stands_for", "value", "reasons", "score"}


def is_remarked(field: str) -> bool:
    """Tell whether a field is read here, so that the rest need not be fetched."""
    return field in _SAID or field.startswith("holdout_")


def caution(finding: Mapping[str, Any]) -> str | None:
    """Give the words that a reader must not miss: a verdict, or that the evidence is weak."""
    if verdict := finding.get("verdict"):
        return str(verdict)
    return "weak evidence" if finding.get("evidence") == "weak" else None


def further_reasons(finding: Mapping[str, Any]) -> list[str]:
    """Give an outlier's reasons that its sentence does not hold."""
    said = finding["text"].casefold()
    return [why for why in finding.get("reasons") or () if why.rstrip(".").casefold() not in said]


def remarks(kind: str, finding: Mapping[str, Any]) -> list[str]:
    said = []
    if kind == "outliers" and not finding.get("evidence"):  # --all is asked for the scores
        said.append(f"score {number(finding['score'])}")
    if (finding.get("stands_for") or 0) > 1:
        said.append(f"stands for {finding['stands_for']:,} alike")
    if finding.get("value") is not None:
        said.append(f"value {number(finding['value'])}")
    counts = {
        name.removeprefix("holdout_"): number(count)
        for name, count in finding.items()
        if name.startswith("holdout_") and isinstance(count, int)
    }
    if counts:
        try:
            said.append("on the holdout: " + _HOLDOUT.get(kind, "{count} rows").format_map(counts))
        except KeyError:
            pairs = (f"{name.replace('_', ' ')} {count}" for name, count in counts.items())
            said.append("on the holdout: " + ", ".join(pairs))
    return said


def number(value: float) -> str:
    """Write a count whole, an amount to the cent, and a small number to three digits."""
    if math.isinf(value):
        return "infinite"
    if value % 1 == 0 and abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:,.2f}" if 1 <= abs(value) < 1e15 else f"{value:.3g}"
