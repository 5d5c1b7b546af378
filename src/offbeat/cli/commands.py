"""The commands: what each is for, an example, and its options."""

from dataclasses import dataclass

from offbeat.cli import options as o
from offbeat.cli.options import Option, count, several, switch


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    examples: tuple[str, ...]
    own: dict[str, tuple[Option, ...]]  # by the heading that they have in the help

    @property
    def function(self) -> str:
        return self.name if self.name in ("scan", "check") else f"find_{self.name}"

    @property
    def groups(self) -> dict[str, tuple[Option, ...]]:
        return {**self.own, "Reading": o.READING, "Output": o.OUTPUT, "Running": o.RUNNING}

    @property
    def options(self) -> list[Option]:
        return [option for group in self.groups.values() for option in group]


_SCAN = Command(
    "scan",
    "The best few findings of every kind. Needs no option.",
    ("data.csv", "data.csv -o report.html", "purchases.csv --by card --time time"),
    {
        "Focus": (count("--top", "The most findings of each kind. Default: 3."), *o.AIM),
        "Accounts": o.ACCOUNTS,
    },
)
_ITEMSETS = Command(
    "itemsets",
    "Items that often occur together.",
    ("baskets.csv --top 20", "baskets.csv --min-support 1% --kind closed -o itemsets.csv"),
    {
        "Itemsets": (
            Option("--kind", "NAME", "all, closed or maximal. Default: all."),
            o.MAX_LENGTH,
        ),
        "Thresholds": o.THRESHOLDS,
        "Rare items": o.OWN_THRESHOLDS,
        "Focus": o.FOCUS,
    },
)
_RULES = Command(
    "rules",
    "Association rules: if X then Y.",
    (
        "sales.csv --basket invoice --item sku",
        "baskets.csv --all --min-support 1% --min lift=2",
    ),
    {
        "Rules": (
            count("--max-consequent", "The most items on a rule's right side. Default: 1."),
            several("--min", "MEASURE=VALUE", "The least value of a measure. Repeatable."),
            switch("--negated", "Rules of the form: if X then not Y."),
        ),
        "Thresholds": o.RULE_THRESHOLDS,
        "Rare items": o.OWN_THRESHOLDS,
        "Focus": o.TESTED_FOCUS,
    },
)
_ANOMALIES = Command(
    "anomalies",
    "If X then usually Y; when not Y, then A.",
    ("patients.csv", "patients.csv --target outcome --min-confidence 90%"),
    {
        "Anomalies": (count("--min-anomaly-count", "The least rows that deviate. Default: 3."),),
        "Thresholds": o.RULE_THRESHOLDS,
        "Focus": o.TESTED_FOCUS,
    },
)
_EXCEPTIONS = Command(
    "exceptions",
    "If X then usually Y, unless I.",
    ("patients.csv", "patients.csv --target outcome --max-unless 2"),
    {
        "Exceptions": (
            count("--min-exception-count", "The least rows that are exceptions. Default: 10."),
            Option(
                "--min-exception-confidence",
                "SHARE",
                "How often X with I must lack Y. Default: as --min-confidence.",
            ),
            Option(
                "--max-reference-confidence",
                "SHARE",
                "How often I alone may lack Y. Default: 50%.",
            ),
            count("--max-unless", "The most items in I. Default: 1."),
        ),
        "Thresholds": o.RULE_THRESHOLDS,
        "Focus": o.TESTED_FOCUS,
    },
)
_RARE = Command(
    "rare",
    "Uncommon items that go together far more than chance.",
    ("baskets.csv", "baskets.csv --item-count 'watch*=5'"),
    {
        "Rare patterns": (
            Option("--kind", "NAME", "associated or minimal. Default: associated."),
            o.MAX_LENGTH,
        ),
        "Thresholds": o.THRESHOLDS,
        "Rare items": o.OWN_THRESHOLDS,
        "Focus": o.TESTED_FOCUS,
    },
)
_NEGATIVE = Command(
    "negative",
    "Common items that avoid each other.",
    ("baskets.csv", "baskets.csv --method kulczynski --epsilon 0.02 --all"),
    {
        "Negative patterns": (
            Option("--method", "NAME", "avoidance, kulczynski or lift."),
            Option("--epsilon", "SHARE", "The greatest Kulczynski measure. Default: 0.01."),
            Option("--max-lift", "NUMBER", "The greatest lift, for --method lift."),
            count("--max-length", "The most items on each side. Default: 1."),
        ),
        "Thresholds": o.THRESHOLDS,
        "Focus": o.TESTED_FOCUS,
    },
)
_OUTLIERS = Command(
    "outliers",
    "Odd rows, each with its reasons.",
    ("patients.csv", "purchases.csv --by card --time time", "new.csv --baseline old.csv"),
    {
        "Outliers": (
            Option(
                "--method",
                "NAME",
                "auto, statistical, distance, density, categorical or contextual. Default: auto.",
            ),
            *o.ACCOUNTS,
            Option("--baseline", "FILE", "Score the rows against this older data."),
        ),
        "Focus": (
            count("--top", "How many rows to list."),
            switch("--all", "Every row with its score, in the order of the source."),
        ),
    },
)
_CHECK = Command(
    "check",
    "A verdict on your own rule, or on saved findings.",
    ('patients.csv "smoker=yes, age>60 -> outcome=ill"', "june.csv --findings may.json"),
    {
        "Checking": (
            Option("--findings", "SAVED.json", "Recount these findings, in place of a rule."),
            o.MIN_CONFIDENCE,
            o.VALUE,
        )
    },
)

COMMANDS = {
    command.name: command
    for command in (
        _SCAN, _ITEMSETS, _RULES, _ANOMALIES, _EXCEPTIONS, _RARE, _NEGATIVE, _OUTLIERS, _CHECK
    )
}  # fmt: skip
