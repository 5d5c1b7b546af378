"""The two steps: `fit` a frozen, picklable model, then let it `score` any rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import singledispatch
from typing import Protocol

from offbeat.data.schema import Schema
from offbeat.data.sorts import Alignment, Baskets, Sequences, Sort, Table
from offbeat.data.zones import source_names
from offbeat.engine.local import LocalDataset
from offbeat.engine.running import Run
from offbeat.errors import OptionError, suggest
from offbeat.options.values import Names
from offbeat.outliers.accounts.model import fit_accounts
from offbeat.outliers.baskets.model import fit_baskets
from offbeat.outliers.sequences.alignment import fit_alignment
from offbeat.outliers.sequences.model import fit_sequences
from offbeat.outliers.tables import METHODS, fit_table
from offbeat.outliers.verdicts import Verdicts
from offbeat.reading.options import columns_named, given_names
from offbeat.reading.schema.times import largest_first
from offbeat.text.messages import Message, Text, flag


class Model(Protocol):
    @property
    def threshold(self) -> float:
        """A row is flagged when its score is over this."""

    @property
    def by(self) -> tuple[str, ...]:
        """The columns that name an account, if rows are judged by account."""

    @property
    def time(self) -> tuple[str, ...]:
        """The columns that order an account's rows, whether the user named them or not."""

    @property
    def notes(self) -> Sequence[Text]: ...

    def score(self, data: LocalDataset, run: Run, *, own: bool = False) -> Verdicts:
        """Score rows. With `own`, they are the very rows that the model was fitted on."""


@dataclass(frozen=True)
class Request:
    """What to judge the rows by. The first three are the user's options."""

    method: str = "auto"
    by: Names | None = None
    time: Names | None = None
    ranked: bool = True  # whether rows that are not flagged need sound scores too
    skip: Collection[str] = ()  # columns that were read, but are not to be judged
    schema: Schema | None = None  # in place of the data's own

    def fit(self, data: LocalDataset, run: Run) -> Model:
        """Learn what is usual in the data."""
        method = checked_method(self.method, self.by)
        return _fit(data.sort, data, replace(self, method=method), run)


def checked_method(method: str | None, by: Names | None) -> str:
    method = "auto" if method is None else method
    if not isinstance(method, str) or method not in METHODS:
        template = "{--method}: there is no method {method!r}. {hint}"
        raise OptionError(Message(template, method=method, hint=suggest(str(method), METHODS)))
    if given_names("by", by) and method not in ("auto", "contextual"):
        template = "{--by} has a method of its own, so leave out {given}."
        raise OptionError(Message(template, given=flag("method", method)))
    return method


@singledispatch
def _fit(sort: Sort, data: LocalDataset, request: Request, run: Run) -> Model:
    raise NotImplementedError(f"No model of outliers is registered for {type(sort).__name__}.")


@_fit.register
def _fit_table(sort: Table, data: LocalDataset, request: Request, run: Run) -> Model:
    names = set(data.mined).difference(request.skip)
    judged = [
        one for one in data.columns if one.name in names and one.kind not in ("sequence", "list")
    ]
    schema = request.schema or data.schema
    if not given_names("by", request.by):
        return fit_table(data.table, judged, schema, request.method, run, ranked=request.ranked)
    by = columns_named("by", request.by, source_names(data.table))
    time = largest_first(columns_named("time", request.time, source_names(data.table)))
    if not by:
        raise OptionError(Message("{--by} needs the name of a column."))
    return fit_accounts(data.table, judged, schema, by, time or _time_in(schema, names))


def _time_in(schema: Schema, judged: Collection[str]) -> Sequence[str]:
    """Give the schema's time, if it is fine enough to order an account's rows."""
    time = schema["time"]
    is_coarse = len(time) < 3 and set(time) <= set(schema["date_part"])  # a year, or a month
    return () if is_coarse or not set(time) <= set(judged) else time


@_fit.register
def _fit_baskets(sort: Baskets, data: LocalDataset, request: Request, run: Run) -> Model:
    _refuse_accounts(data, request)
    return fit_baskets(data, request.method, run)


@_fit.register
def _fit_sequences(sort: Sequences, data: LocalDataset, request: Request, run: Run) -> Model:
    _refuse_accounts(data, request)
    if request.method != "auto":
        note = "This method takes a sequence as the basket of its events. The default heeds order."
        return replace(fit_baskets(data, request.method, run), notes=(note,))
    return fit_sequences(data, run, ranked=request.ranked)


@_fit.register
def _fit_alignment(sort: Alignment, data: LocalDataset, request: Request, run: Run) -> Model:
    _refuse_accounts(data, request)
    if request.method != "auto":
        raise OptionError(Message("An alignment has a method of its own, so leave out {--method}."))
    return fit_alignment(data, run)


def _refuse_accounts(data: LocalDataset, request: Request) -> None:
    if given_names("by", request.by):
        template = (
            "{--by} needs a table, and {name} was read as {layout}. Read it with {--layout=table}."
        )
        raise OptionError(Message(template, name=data.name, layout=data.layout))
