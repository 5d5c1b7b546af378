"""Find what is unusual in tables and baskets, and say it in a sentence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from offbeat.errors import InputError, LimitError, OffbeatError, OptionError

if TYPE_CHECKING:
    from offbeat.detector import OutlierDetector
    from offbeat.engine.local import LocalDataset as Dataset
    from offbeat.findings import Findings, load
    from offbeat.mining.anomalies import find_anomalies
    from offbeat.mining.check import check
    from offbeat.mining.exceptions import find_exceptions
    from offbeat.mining.itemsets import find_itemsets
    from offbeat.mining.negative import find_negative
    from offbeat.mining.outliers import find_outliers
    from offbeat.mining.rare import find_rare
    from offbeat.mining.rules import find_rules
    from offbeat.reading import read
    from offbeat.scanning import scan
    from offbeat.stats.measures import measures

__all__ = [
    "Dataset",
    "Findings",
    "InputError",
    "LimitError",
    "OffbeatError",
    "OptionError",
    "OutlierDetector",
    "check",
    "find_anomalies",
    "find_exceptions",
    "find_itemsets",
    "find_negative",
    "find_outliers",
    "find_rare",
    "find_rules",
    "load",
    "measures",
    "read",
    "scan",
]

# Imported on first use, so that `offbeat --help` does not wait for Polars and Numba.
_HOMES = {
    "Dataset": "sources",
    "Findings": "findings",
    "OutlierDetector": "detector",
    "check": "mining.check",
    "find_anomalies": "mining.anomalies",
    "find_exceptions": "mining.exceptions",
    "find_itemsets": "mining.itemsets",
    "find_negative": "mining.negative",
    "find_outliers": "mining.outliers",
    "find_rare": "mining.rare",
    "find_rules": "mining.rules",
    "load": "findings",
    "measures": "stats.measures",
    "read": "sources",
    "scan": "scanning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'offbeat' has no attribute {name!r}")
    return getattr(import_module(f"offbeat.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
