"""A picture for each kind of pattern."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from offbeat.findings import Findings
from offbeat.findings.remarks import number
from offbeat.report.charts import BAR, FAINT, ODD, USUAL, Bar, Picture, Sheet, bars, percent
from offbeat.report.peers import outlier_picture

_MAGNIFIER = 44  # pixels between an anomaly's two bars


def picture(found: Findings, kind: str, finding: Mapping[str, Any]) -> Picture | None:
    """Draw a described finding that holds item ids. Some outliers have no picture."""
    if kind == "outliers":
        return outlier_picture(finding.get("column"), finding.get("peers"))
    return _PICTURES[kind](_Pattern(found, finding))


def unit(found: Findings) -> str:
    return "rows" if found.data["layout"] == "table" else "baskets"


@dataclass(frozen=True)
class _Pattern:
    found: Findings
    fields: Mapping[str, Any]

    def __getitem__(self, field: str) -> Any:
        return self.fields.get(field)

    @property
    def unit(self) -> str:
        return unit(self.found)

    def named(self, field: str) -> str:
        ids = self[field] if isinstance(self[field], list) else [self[field]]
        return " and ".join(self.found.items.labels[item] for item in sorted(ids))

    def among(self, field: str) -> str:
        return f"with {self.named(field)}" if self[field] else f"of all {self.unit}"


def _share(label: str, count: int, total: int, **own: Any) -> Bar:
    if not total:
        return Bar("no rows " + label, "–", 0)
    return Bar(f"{label} ({count:,} of {total:,})", percent(count / total), count / total, **own)


def _itemset(itemset: _Pattern) -> Picture:
    if itemset["expected"] is not None:
        return _against_chance(itemset, f"{itemset.unit.title()} with {itemset.named('items')}")
    bar = _share(f"of all {itemset.unit}", itemset["count"], itemset.found.data["rows"], odd=True)
    rest = itemset.found.data["rows"] - itemset["count"]
    others = _share("lack at least one", rest, itemset.found.data["rows"])
    return bars(f"How often {itemset.named('items')} is seen", [bar, others], shares=True)


def _rule(rule: _Pattern) -> Picture:
    interval = (rule["confidence_low"], rule["confidence_high"])
    given = _share(
        rule.among("antecedent"),
        rule["count"],
        rule["antecedent_count"],
        odd=True,
        interval=None if None in interval else interval,
    )
    overall = _share(f"of all {rule.unit}", rule["consequent_count"], rule["known_count"])
    verb = "without" if rule["negated"] else "with"
    caption = f"Share of {rule.unit} {verb} {rule.named('consequent')}"
    caption += ", and its 95% interval" * bool(given.interval)
    return bars(caption, [overall, given], shares=True)


def _anomaly(anomaly: _Pattern) -> Picture:
    usual, other, odd = (anomaly[f"{part}_count"] for part in ("usual", "other", "anomaly"))
    edge = usual / max(usual + other, 1)
    sheet = Sheet()
    sheet.write(f"{usual:,} of {usual + other:,}", f"have {anomaly.named('usual')}")
    sheet.bar(0, edge, USUAL)
    if other:
        sheet.bar(edge, 1, ODD)
        top, bottom = sheet.y + BAR + 1, sheet.y + BAR + _MAGNIFIER - 1
        sheet.data.append(
            {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "fill": "toself"}
            | {"x": [edge, 0, 1, 1], "y": [top, bottom, bottom, top], "fillcolor": "#fbe9df"}
            | {"line": {"color": ODD, "width": 1, "dash": "dot"}}
        )
        sheet.y = bottom + 1
        sheet.bar(0, 1, FAINT)
        sheet.bar(0, odd / other, ODD)
        sheet.y += BAR + 5
        sheet.write(f"{odd:,} of the other {other:,}", f"have {anomaly.named('anomaly')}")
    else:
        sheet.y += BAR
    rows = f"All {anomaly.unit}"
    if anomaly["antecedent"]:
        rows = f"The {anomaly.unit} with {anomaly.named('antecedent')}"
    return sheet.picture(f"{rows}; below, those that deviate, magnified")


def _exception(exception: _Pattern) -> Picture:
    rows = exception["antecedent_count"]
    sides = [
        _share(exception.among("antecedent"), rows - exception["usual_count"], rows),
        _share(
            exception.among("unless"),
            exception["reference_exception_count"],
            exception["reference_count"],
        ),
        _share("with both", exception["exception_count"], exception["unless_count"], odd=True),
    ]
    caption = f"Share of {exception.unit} without the usual {exception.named('usual')}"
    return bars(caption, sides, shares=True)


def _negative(pair: _Pattern) -> Picture:
    sides = f"{pair.named('left')} as well as {pair.named('right')}"
    return _against_chance(pair, f"{pair.unit.title()} with {sides}")


def _against_chance(pattern: _Pattern, caption: str) -> Picture:
    rows = [Bar("observed", number(pattern["count"]), pattern["count"], odd=True)]
    for field, label in (
        ("expected", "expected by chance"),
        ("expected_given_sizes", "expected, given the baskets' sizes"),
    ):
        if (count := pattern[field]) is not None:
            about = round(count) if count >= 10 else float(f"{count:.2g}")
            rows.append(Bar(label, number(about), count))
    return bars(caption, rows, shares=False)


_PICTURES: dict[str, Callable[[_Pattern], Picture]] = {
    "itemsets": _itemset,
    "rules": _rule,
    "anomalies": _anomaly,
    "exceptions": _exception,
    "rare": _itemset,
    "negative": _negative,
}
