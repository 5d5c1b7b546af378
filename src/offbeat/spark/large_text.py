"""Text files that are too large to read whole.

Such a file is cut between lines. Each part is read after a copy of the file's first lines, which
decide separator, header and layout, so that all parts are read as the whole file would be.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Self

import pyarrow as pa

from offbeat.errors import InputError
from offbeat.reading.formats.delimited import OpenQuoteError
from offbeat.reading.formats.files import read_content
from offbeat.reading.options import Settings
from offbeat.reading.records import Records
from offbeat.reading.sources import naming_file, settled_by
from offbeat.spark.chunks import Place
from offbeat.text.messages import joined
from offbeat.text.wording import Line, WholeFileOnly, quoted, substituted

_NO_LINE_BREAKS = (
    "In a file this large a cell cannot span lines: read it with "
    "spark.read.csv(path, header=True, multiLine=True), and give offbeat that frame."
)


@dataclass(frozen=True, eq=False)
class FirstLines:
    """The first lines of the largest file."""

    text: bytes
    closing: bytes  # one record, which keeps a part's last line from being taken for a footer
    records: Records  # of both
    names: Sequence[str]  # of all the files
    largest: int  # the file that it is from
    settings: Settings

    @classmethod
    def of(cls, lines: list[bytes], names: Sequence[str], largest: int, settings: Settings) -> Self:
        if any(b"\0" in line for line in lines[:10]):
            raise InputError(
                f"{names[largest]}: a file this large cannot be UTF-16. Save it as UTF-8."
            )
        lines = lines[: len(lines) // 2 + 1]  # stop short of a footer
        # End on a line that is a whole record: no quote is open before it or after it.
        quotes = list(accumulate((line.count(b'"') % 2 for line in lines), int.__xor__, initial=0))
        whole = [i for i, line in enumerate(lines) if line.strip() and quotes[i : i + 2] == [0, 0]]
        last = max((i for i in whole if 2 * i > len(lines)), default=len(lines) - 1)
        text = b"".join(lines[: last + 1])
        records = _read(text + lines[last], names[largest], settings)
        return cls(text, lines[last], records, names, largest, settings)

    def read(self, parts: Iterator[tuple[Place, pa.Table]]) -> Iterator[tuple[Place, Records]]:
        """Take tables of lines, in which a second column marks a file's last split."""
        part = next(parts, None)
        while part is not None:
            (place, table), part = part, next(parts, None)
            ends = table.column(1)[0].as_py() and (part is None or part[0][:2] != place[:2])
            body = table.column(0).combine_chunks().buffers()[2].to_pybytes()
            yield place, self._part(place, body, ends_file=ends)

    def _part(self, place: Place, body: bytes, *, ends_file: bool) -> Records:
        name, first = self.names[place[0]], self.records.frame
        closing = b"" if ends_file else self.closing
        settings, skipped = self.settings, 0
        if place[1:] != (0, 0):
            body, skipped = self.text + body, first.height - 1
        elif place[0] != self.largest:
            settings = settled_by(self.records, settings)
        records = _read(body + closing, name, settings)
        frame = records.frame
        if frame.columns != first.columns:
            raise InputError(
                f"{name} must have the columns of {self.names[self.largest]}, in the same order."
            )
        frame = frame[skipped : frame.height - bool(closing)]
        notes = tuple(substituted(note, WholeFileOnly, lambda _: "") for note in records.notes)
        return replace(records.with_frame(frame), notes=notes)


def _read(text: bytes, name: str, settings: Settings) -> Records:
    def by_content(line: Line) -> str:
        """A part does not know its lines' numbers in the file."""
        number = line.values["number"]
        content = text.split(b"\n", number)[number - 1]
        return f"The line {quoted(content.decode(errors='replace'))}"

    with naming_file(name):
        try:
            return read_content(text, name, settings)
        except InputError as error:
            cure = _NO_LINE_BREAKS if isinstance(error, OpenQuoteError) else ""
            raise InputError(joined([substituted(error.message, Line, by_content), cure])) from None
