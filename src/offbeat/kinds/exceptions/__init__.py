"""Exception rules (Suzuki): "if X then usually Y, unless I"."""

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared
from offbeat.options.option import COUNT, SHARE, Option

KIND = Kind(
    name="exceptions",
    entry="offbeat.kinds.exceptions.miner:ExceptionMiner",
    in_scan=True,
    summary="If X then usually Y, unless I.",
    groups={
        "Exceptions": (
            Option("min_exception_count", COUNT, "The least rows that are exceptions.", 10),
            Option(
                "min_exception_confidence",
                SHARE,
                "How often X with I must lack Y. Default: as {--min-confidence}.",
            ),
            Option("max_reference_confidence", SHARE, "How often I alone may lack Y.", "50%"),
            Option("max_unless", COUNT, "The most items in I.", 1),
        ),
        # Lower than for anomalies: at 80%, few real tables have any exception.
        "Thresholds": shared.rule_thresholds(confidence="65%"),
        "Focus": shared.TESTED_FOCUS,
    },
    examples=("patients.csv", "patients.csv --target outcome --max-unless 2"),
    doctest="""
        >>> baskets = [["a", "well"]] * 90 + [["b", "well"]] * 60 + [["a", "b", "ill"]] * 10
        >>> print(find_exceptions(baskets).sentences()[0])  # doctest: +NORMALIZE_WHITESPACE
        If a, usually well (90 of 100 baskets), unless b: then 10 of 10 lack it, and 10 of those
        have ill instead. Of all baskets with b, 86% have well.
    """,
)
