"""Find what is unusual in tables, baskets and sequences, and say it in a sentence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from offbeat.errors import InputError as InputError
from offbeat.errors import LimitError as LimitError
from offbeat.errors import OffbeatError as OffbeatError
from offbeat.errors import OptionError as OptionError
from offbeat.kinds.registry import KINDS

# Imported on first use, so that `offbeat --help` does not wait for Polars and Numba.
_HOMES = {
    **dict.fromkeys(
        ["read", "scan", "check", "gate", *(k.function for k in KINDS.values())], "functions"
    ),
    **dict.fromkeys(["Dataset", "Findings", "load"], "results"),
    "OutlierDetector": "detector",
    "Schema": "data.schema",
    "measures": "stats.measures",
}

if TYPE_CHECKING:  # what an editor sees
    from offbeat.data.schema import Schema as Schema
    from offbeat.detector import OutlierDetector as OutlierDetector
    from offbeat.functions import *  # noqa: F403
    from offbeat.results import Dataset as Dataset
    from offbeat.results import Findings as Findings
    from offbeat.results import load as load
    from offbeat.stats.measures import measures as measures
else:
    __all__ = ["InputError", "LimitError", "OffbeatError", "OptionError", *_HOMES]

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'offbeat' has no attribute {name!r}")
        return getattr(import_module(f"offbeat.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
