"""Outliers: rows that are odd, each with its reasons. outliers/ has the detectors."""

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared
from offbeat.options.option import COUNT, Form, Option, switch

KIND = Kind(
    name="outliers",
    entry="offbeat.kinds.outliers.miner:OutlierMiner",
    in_scan=True,
    summary="Odd rows, each with its reasons.",
    groups={
        "Outliers": (
            Option(
                "method",
                Form("NAME"),
                "auto, statistical, distance, density, categorical or contextual.",
                "auto",
            ),
            *shared.ACCOUNTS,
            Option("baseline", Form("FILE", "Any"), "Score the rows against this older data."),
        ),
        "Focus": (
            *shared.SEEN,
            Option("top", COUNT, "How many rows to list."),
            switch(
                "all",
                "Every row with its score, in the source's order or, with {--top}, the strangest.",
            ),
        ),
    },
    examples=("patients.csv", "purchases.csv --by card --time time", "new.csv --baseline old.csv"),
)
