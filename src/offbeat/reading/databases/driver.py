"""What reading asks of a database."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from offbeat.errors import InputError
from offbeat.reading.databases.casts import Cast
from offbeat.text.messages import Message, Text

if TYPE_CHECKING:
    import pyarrow as pa

ROWS = 4096  # fetched between two looks at the memory
ONE_SELECT = Message("{--query} takes one SELECT statement, since a database is only read.")


class Driver(ABC):
    """A connection that can only read. Making one does not yet connect."""

    # Gives each table's schema and name, whether it needs no schema to be found, and whether it is
    # more than a view or a part of another.
    TABLES: ClassVar[str]
    name: str  # of the database, with no password
    paths: tuple[Path, ...] = ()  # its file, if it has one
    errors: tuple[type[Exception], ...]  # that its library raises

    @abstractmethod
    def __init__(self, place: str) -> None: ...

    @abstractmethod
    def connect(self, stack: ExitStack) -> None:
        """Open the database, and leave on the stack whatever closes it."""

    @abstractmethod
    def rows(self, sql: str) -> list[Any]:
        """Run a statement of our own, whose result is small."""

    @abstractmethod
    def columns(self, query: str) -> list[tuple[str, Cast]]:
        """Name and type a query's columns. This comes first, and refuses all but one SELECT."""

    @abstractmethod
    def batches(self, query: str, casts: Sequence[Cast]) -> Generator[pa.RecordBatch]: ...

    @abstractmethod
    def complaint(self, error: Exception) -> Text:
        """Word one of the `errors`."""


class FileDriver(Driver):
    def __init__(self, place: str) -> None:
        self.name = Path(place).name.encode(errors="replace").decode()  # it may be any bytes
        self.path = Path(place).expanduser().resolve()
        self.paths = (self.path,)


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def selecting(expressions: Sequence[str], query: str) -> str:
    """Select an expression of each column, for which it has `{0}`. Their names may repeat."""
    names = [f"c{place}" for place in range(len(expressions))]
    wanted = ", ".join(
        f"{one.format(name)} AS {name}" for one, name in zip(expressions, names, strict=True)
    )
    return f"SELECT {wanted} FROM ({query}) AS q({', '.join(names)})"


def library(module: str, database: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"{database} needs the `{database.lower()}` extra: run `pip install {package}`."
        ) from None


def first_line(text: object) -> str:
    return str(text).strip().partition("\n")[0].rstrip(".!")
