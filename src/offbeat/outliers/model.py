"""The two steps: `fit` a frozen, picklable model, then let it `score` any rows."""

from collections.abc import Collection, Sequence
from typing import Protocol

import polars as pl

from offbeat.engine.local import LocalDataset
from offbeat.engine.running import Run
from offbeat.errors import OptionError, suggest
from offbeat.outliers.accounts.model import fit_accounts
from offbeat.outliers.baskets.model import fit_baskets
from offbeat.outliers.tables import METHODS, fit_table
from offbeat.outliers.verdicts import Verdicts
from offbeat.reading.options import find_columns

Names = str | Sequence[str]


class Model(Protocol):
    @property
    def threshold(self) -> float:
        """A row is flagged when its score is over this."""

    @property
    def notes(self) -> Sequence[str]: ...

    def score(self, data: LocalDataset, run: Run, *, own: bool = False) -> Verdicts:
        """Score rows. With `own`, they are the very rows that the model was fitted on."""


def checked_method(method: str | None, by: Names | None, time: Names | None) -> str:
    method = "auto" if method is None else method
    if not isinstance(method, str) or method not in METHODS:
        raise OptionError(
            f"--method: there is no method {method!r}. {suggest(str(method), METHODS)}"
        )
    if _names("--time", time) and not _names("--by", by):
        raise OptionError("--time orders the rows of each account, so it needs --by.")
    if _names("--by", by) and method not in ("auto", "contextual"):
        raise OptionError(f"--by has a method of its own, so leave out --method {method}.")
    return method


def fit(
    data: LocalDataset,
    run: Run,
    *,
    method: str | None = None,
    by: Names | None = None,
    time: Names | None = None,
    ranked: bool = True,
    skip: Collection[str] = (),
) -> Model:
    """Learn what is usual in the data. Unless `ranked`, only flagged rows need sound scores."""
    method = checked_method(method, by, time)
    judged = [name for name in data.mined if name not in skip]
    durations = [column.name for column in data.columns if column.is_duration]
    if _names("--by", by):
        if data.layout != "table":
            raise OptionError(
                f"--by needs a table, and {data.name} was read as {data.layout}. "
                "Read it with --layout table."
            )
        keys = find_columns("--by", _names("--by", by), data.table.columns)
        clock = find_columns("--time", _names("--time", time), data.table.columns)
        if not keys:
            raise OptionError("--by needs the name of a column.")
        return fit_accounts(data.table, judged, keys, clock, durations)
    if data.layout != "table":
        return fit_baskets(data, method, run)
    table = pl.DataFrame([data.table.get_column(name) for name in judged])
    return fit_table(table, method, run, ranked=ranked, durations=durations)


def _names(option: str, value: Names | None) -> list[str]:
    if value is None:
        return []
    names = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(name, str) for name in names):
        raise OptionError(f"{option} takes the names of columns, not {value!r}.")
    return [str(name) for name in names]
