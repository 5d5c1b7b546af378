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
from offbeat.reading.formats.files import read_content
from offbeat.reading.options import Settings
from offbeat.reading.records import Cells, Records, has_header
from offbeat.spark.chunks import Place, frame_of
from offbeat.text.wording import quoted

_BREAKS = (
    " In a file this large a cell cannot span lines: read it with "
    "spark.read.csv(path, header=True, multiLine=True), and give offbeat that frame."
)


def settled_by(first: Records, settings: Settings) -> Settings:
    """Give the settings for further files like the first."""
    if isinstance(first, Cells):
        return replace(settings, layout=settings.layout or "table", header=has_header(first.frame))
    return settings if first.onehot else replace(settings, layout="baskets")


@dataclass(frozen=True, eq=False)
class Opening:
    """The first lines of the largest file."""

    text: bytes
    closing: bytes  # one record, which keeps a part's last line from being taken for a footer
    records: Records  # of both
    names: Sequence[str]  # of all the files
    model: int  # the file that it is from
    settings: Settings

    @classmethod
    def of(cls, lines: list[bytes], names: Sequence[str], model: int, settings: Settings) -> Self:
        if any(b"\0" in line for line in lines[:10]):
            raise InputError(
                f"{names[model]}: a file this large cannot be UTF-16. Save it as UTF-8."
            )
        lines = lines[: len(lines) // 2 + 1]  # stop short of a footer
        quotes = list(accumulate((line.count(b'"') % 2 for line in lines), int.__xor__, initial=0))
        whole = [i for i, line in enumerate(lines) if line.strip() and quotes[i : i + 2] == [0, 0]]
        last = max((i for i in whole if 2 * i > len(lines)), default=len(lines) - 1)
        text = b"".join(lines[: last + 1])
        records = _read(text + lines[last], names[model], settings)
        return cls(text, lines[last], records, names, model, settings)

    def read(self, parts: Iterator[tuple[Place, pa.Table]]) -> Iterator[tuple[Place, Records]]:
        """Take tables of lines, in which a second column marks a file's last split."""
        part = next(parts, None)
        while part is not None:
            (place, table), part = part, next(parts, None)
            ends = table.column(1)[0].as_py() and (part is None or part[0][:2] != place[:2])
            body = table.column(0).combine_chunks().buffers()[2].to_pybytes()
            yield place, self._part(place, body, ends_file=ends)

    def _part(self, place: Place, body: bytes, *, ends_file: bool) -> Records:
        name, known = self.names[place[0]], frame_of(self.records)
        closing = b"" if ends_file else self.closing
        settings, skipped = self.settings, 0
        if place[1:] != (0, 0):
            body, skipped = self.text + body, known.height - 1
        elif place[0] != self.model:
            settings = settled_by(self.records, settings)
        records = _read(body + closing, name, settings)
        frame = frame_of(records)
        if frame.columns != known.columns:
            raise InputError(
                f"{name} must have the columns of {self.names[self.model]}, in the same order."
            )
        frame = frame[skipped : frame.height - bool(closing)]
        notes = tuple(re.sub(r" on line [\d,]+| \([\d,]+ lines?\)", "", n) for n in records.notes)
        if isinstance(records, Cells):
            return replace(records, frame=frame, notes=notes)
        return replace(records, lists=frame.to_series(), notes=notes)


def _read(text: bytes, name: str, settings: Settings) -> Records:
    def shown(found: re.Match[str]) -> str:
        """A part does not know its lines' numbers in the file."""
        number = int(found[1].replace(",", ""))
        line = text.split(b"\n", number)[number - 1]
        return f"The line {quoted(line.decode(errors='replace'))}"

    try:
        return read_content(text, name, settings)
    except InputError as error:
        message = re.sub(r"^Line ([\d,]+)", shown, str(error))
        raise InputError(f"{name}: {message}{_BREAKS * ('left open' in message)}") from None
