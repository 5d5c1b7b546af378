"""The commands that span kinds. Like a kind's declaration, this is all that --help imports."""

from offbeat.kinds.trends import PERIODS
from offbeat.options import shared, values
from offbeat.options.command import Command
from offbeat.options.option import COUNT, Form, Option, choice, switch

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
            shared.CLEARED,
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

GATE = Command(
    name="gate",
    summary="Pass or fail a new batch, by how it compares with earlier ones.",
    groups={
        "History": (
            Option(
                "history",
                Form("PAST", "Any", repeatable=True),
                "The earlier batches: files, a folder, one table with a time, or a saved history.",
            ),
            shared.TIME,
            Option(
                "period", choice("period", *PERIODS), "What a batch covers. Default: recognised."
            ),
            Option("history_table", Form("NAME"), "The history's {--table}, if that is another."),
            Option("history_query", Form("SQL"), "The history's {--query}, if that is another."),
            Option(
                "save_history",
                Form("FILE", "FilePath"),
                "Save what was learnt as .json, with this batch in it if it passes.",
            ),
            switch("accept", "Put the batch in the saved history even if it fails."),
        ),
        "Your own checks": (
            Option(
                "require",
                Form("RULE", "Names", values.texts, repeatable=True),
                "A rule that no row may break.",
            ),
            Option("findings", shared.SAVED, "Findings that must still hold."),
        ),
    },
    examples=(
        "today.csv --history past/",
        'today.csv --history orders.csv --require "amount>0"',
        "today.csv --history feed.json --save-history feed.json",
    ),
    doctest="""
        >>> import polars as pl
        >>> days = [pl.DataFrame({"amount": range(day, day + 5000, 50)}) for day in range(10)]
        >>> found = gate(days[9] * 100, history=days[:9])
        >>> found.passed, found.sentences()
        (False, ['The typical size of amount is 237,000, against a usual 2,370.'])
    """,
)

SCHEMA = Command(
    name="schema",
    summary="Each column's type and role, and why. Save it to correct it.",
    groups={},
    examples=("data.csv", "data.csv -o columns.toml", "data.csv --target profit --time ordered"),
)
