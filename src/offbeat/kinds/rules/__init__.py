"""Association rules: "if X, then Y"."""

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared
from offbeat.options.option import COUNT, Option, pairs, switch

KIND = Kind(
    name="rules",
    entry="offbeat.kinds.rules.miner:RuleMiner",
    in_scan=True,
    is_one_search=True,
    summary="Association rules: if X then Y.",
    groups={
        "Rules": (
            Option("max_consequent", COUNT, "The most items on a rule's right side.", 1),
            Option("min", pairs("MEASURE=VALUE"), "The least value of a measure."),
            switch("negated", "Rules of the form: if X then not Y."),
        ),
        "Thresholds": shared.rule_thresholds(confidence=None),
        "Rare items": shared.OWN_THRESHOLDS,
        "Focus": shared.TESTED_FOCUS,
    },
    examples=(
        "sales.csv --basket invoice --item sku",
        "baskets.csv --all --min-support 1% --min lift=2",
    ),
    doctest="""
        >>> baskets = [["bread", "butter"]] * 30 + [["bread"]] * 10 + [["tea"]] * 60
        >>> find_rules(baskets).sentences()
        ['If butter, then bread: 100% of the time (30 of 30 baskets), against 40% overall.']
    """,
)
