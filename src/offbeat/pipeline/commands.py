"""The commands that span kinds. Like a kind's declaration, this is all that --help imports."""

from offbeat.options import shared
from offbeat.options.command import Command
from offbeat.options.option import COUNT, Option

SCAN = Command(
    name="scan",
    opens_with=("time", "outcome"),
    summary="The ten or so findings most worth telling, of any kind. Needs no option.",
    groups={
        "Focus": (
            Option("top", COUNT, "List so many findings of each kind, in place of one list."),
            *shared.AIM,
            *shared.UNIT,
        ),
        "Accounts": shared.ACCOUNTS,
    },
    examples=("data.csv", "data.csv -o report.html", "purchases.csv --by card --time time"),
    doctest="""
        >>> baskets = [["bread", "butter"]] * 270 + [["bread", "jam"]] * 12 + [["tea"]] * 200
        >>> [finding["text"] for finding in scan(baskets) if finding["kind"] == "anomalies"]
        ['If bread, usually butter (270 of 282 baskets). When not, jam (12 of 12).']
    """,
)

CHECK = Command(
    name="check",
    summary="A verdict on your own rule, or on saved findings.",
    groups={
        "Checking": (
            Option("findings", shared.SAVED, "Recount these findings, in place of a rule."),
            shared.MIN_CONFIDENCE,
            shared.VALUE,
            *shared.UNIT,
        )
    },
    examples=(
        'patients.csv "smoker=yes, age>60 -> outcome=ill"',
        'orders.csv "shipped>=ordered"',
        'orders.csv "total>0, status!=deleted, customer!=?"',
        "june.csv --findings may.json",
    ),
    doctest="""
        >>> baskets = [["bread", "butter"]] * 30 + [["bread"]] * 10 + [["tea"]] * 60
        >>> [check(baskets, rule)[0]["verdict"] for rule in ["bread -> not tea", "tea -> butter"]]
        ['holds', 'fails']
    """,
)

SCHEMA = Command(
    name="schema",
    summary="Each column's type and role, and why. Save it to correct it.",
    groups={},
    examples=("data.csv", "data.csv -o columns.toml", "data.csv --target profit --time ordered"),
)
