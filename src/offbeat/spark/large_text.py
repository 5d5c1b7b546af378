"""Text files that are too large to read whole.

Such a file is cut between lines. Each part is read after a copy of the file's first lines, which
decide separator, header and layout, so that all parts are read as the whole file would be.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Self

import pyarrow as pa

from offbeat.errors import InputError
from offbeat.reading.formats.decoding import encoding_note, encoding_of
from offbeat.reading.formats.files import read_content
from offbeat.reading.formats.grid import line_error
from offbeat.reading.formats.quotes import StrayQuotes
from offbeat.reading.options import Settings
from offbeat.reading.records import Log, Records
from offbeat.reading.sources import naming_file, settled_by
from offbeat.spark.chunks import NO_LOGS, Place
from offbeat.text.messages import Text, joined
from offbeat.text.quoting import quotation
from offbeat.text.wording import Line, WholeFileOnly, quoted, substituted

_NO_LINE_BREAKS = (
    "In a file this large a cell cannot span lines: read it with "
    "spark.read.csv(path, header=True, multiLine=True), and give offbeat that frame."
)
_NEAR_CUT = 20  # lines from a part's end, where a quote may be open because its cell was cut


@dataclass(frozen=True, eq=False)
class FirstLines:
    """The first lines of the largest file."""

    text: bytes
    closing: bytes  # one record, which keeps a part's last line from being taken for a footer
    records: Records  # of both
    names: Sequence[str]  # of all the files
    largest: int  # the file that it is from
    settings: Settings
    encoding: str | None  # as found for the largest file, so that all its parts agree

    @classmethod
    def of(
        cls,
        lines: list[bytes],
        names: Sequence[str],
        largest: int,
        settings: Settings,
        accented: Sequence[bytes],
    ) -> Self:
        """`accented` are lines from anywhere in that file that are not plain ASCII."""
        if any(b"\0" in line for line in lines[:10]):
            raise InputError(
                f"{names[largest]}: a file this large cannot be UTF-16. Save it as UTF-8."
            )
        sample = b"".join([*lines, *accented])
        encoding = None if settings.encoding or sample.isascii() else encoding_of(sample)
        lines = lines[: len(lines) // 2 + 1]  # stop short of a footer
        # End on a line that is a whole record: no quote is open before it or after it.
        quotes = list(accumulate((line.count(b'"') % 2 for line in lines), int.__xor__, initial=0))
        whole = [i for i, line in enumerate(lines) if line.strip() and quotes[i : i + 2] == [0, 0]]
        last = max((i for i in whole if 2 * i > len(lines)), default=len(lines) - 1)
        text = b"".join(lines[: last + 1])
        if lines[last].count(b'"') % 2 and re.search(rb'(?m)(^|[,;|\t])"', text):
            raise InputError(f"{names[largest]}: {_NO_LINE_BREAKS}")
        records = _read(text + lines[last], names[largest], settings, encoding)
        if isinstance(records, Log):
            raise InputError(NO_LOGS)
        return cls(text, lines[last], records, names, largest, settings, encoding)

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
        settings, encoding, skipped = self.settings, self.encoding, 0
        if place[1:] != (0, 0):
            body, skipped = self.text + body, first.height - 1
        elif place[0] != self.largest:
            settings, encoding = settled_by(self.records, settings), None
        records = _read(body + closing, name, settings, encoding, is_cut=not ends_file)
        frame = records.frame
        if frame.columns != first.columns:
            raise InputError(
                f"{name} must have the columns of {self.names[self.largest]}, in the same order."
            )
        frame = frame[skipped : frame.height - bool(closing)]
        return records.with_frame(frame)


def _read(
    text: bytes, name: str, settings: Settings, encoding: str | None, *, is_cut: bool = False
) -> Records:
    def content(line: Line) -> str:
        """A part does not know its lines' numbers in the file."""
        number = line.values["number"]
        own = text.split(b"\n", number)[number - 1]
        return quoted(own.decode(encoding or "utf-8", "replace").rstrip())

    def of_part(note: Text) -> Text:
        note = substituted(note, WholeFileOnly, lambda _: "")
        return substituted(note, Line, lambda line: "A line" + quotation(f", {content(line)},"))

    own = replace(settings, encoding=encoding or settings.encoding)
    with naming_file(name):
        try:
            records = read_content(text, name, own)
            last = max(
                (one.last for one in records.notes if isinstance(one, StrayQuotes)), default=0
            )
            if is_cut and last > max(text.count(b"\n") - _NEAR_CUT, 0):
                raise line_error(last, "has a quote that is left open.")
        except InputError as error:
            is_open = any(line.count(b'"') % 2 for line in text.split(b"\n"))
            cure = _NO_LINE_BREAKS if is_open else ""
            message = substituted(error.message, Line, lambda line: f"The line {content(line)}")
            raise InputError(joined([message, cure])) from None
    guess = encoding_note(encoding) if encoding else ()
    return replace(records, notes=(*guess, *map(of_part, records.notes)))
