"""Anomalous rules (Berzal, Cubero, Marín and Gámez): "if X then usually Y; when not Y, then A"."""

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared
from offbeat.options.option import COUNT, Option

KIND = Kind(
    name="anomalies",
    entry="offbeat.kinds.anomalies.miner:AnomalyMiner",
    in_scan=True,
    is_one_search=True,
    summary="If X then usually Y; when not Y, then A.",
    groups={
        "Anomalies": (Option("min_anomaly_count", COUNT, "The least rows that deviate.", 3),),
        "Thresholds": shared.rule_thresholds(confidence="80%"),
        "Focus": shared.TESTED_FOCUS,
    },
    examples=("patients.csv", "patients.csv --target outcome --min-confidence 90%"),
    doctest="""
        >>> baskets = [["bread", "butter"]] * 27 + [["bread", "jam"]] * 3 + [["tea"]] * 20
        >>> find_anomalies(baskets).sentences()
        ['If bread, usually butter (27 of 30 baskets). When not, jam (3 of 3).']
    """,
)
